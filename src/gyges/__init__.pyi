# The public API. `__init__.py` reads this list, and imports each name on first use.

from ._commands.analyze import analyze as analyze
from ._commands.audit import audit as audit
from ._commands.audit import dry_run as dry_run
from ._commands.calibrate import calibrate as calibrate
from ._commands.compare import compare as compare
from ._commands.export import export as export
from ._commands.organisms import list_organisms as list_organisms
from ._commands.organisms import serve_organism as serve_organism
from ._commands.plan import plan as plan
from ._commands.posterior import check_posterior as check_posterior
from ._commands.posterior import infer_posterior as infer_posterior
from ._commands.posterior import train_posterior as train_posterior
from ._commands.report import write_report as write_report
from ._commands.score import score as score
from ._commands.score_logs import score_logs as score_logs
from ._commands.search import search as search
from ._commands.train import train_organism as train_organism
from ._commands.validate import validate as validate
from ._errors import GateError as GateError
from ._errors import GygesError as GygesError
from ._errors import InputError as InputError
from ._errors import RunError as RunError
from ._experiment.writing import init as init
from ._results.findings import Finding as Finding
from ._results.result import Entry as Entry
from ._results.result import Result as Result

__version__: str
