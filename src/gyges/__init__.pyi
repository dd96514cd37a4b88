# The public API. `__init__.py` reads this list, and imports each name on first use.

from .api.analyze import analyze as analyze
from .api.audit import audit as audit
from .api.calibrate import calibrate as calibrate
from .api.compare import compare as compare
from .api.dry_run import dry_run as dry_run
from .api.export import export as export
from .api.init import init as init
from .api.organisms import list_organisms as list_organisms
from .api.organisms import serve_organism as serve_organism
from .api.plan import plan as plan
from .api.posterior import check_posterior as check_posterior
from .api.posterior import infer_posterior as infer_posterior
from .api.posterior import train_posterior as train_posterior
from .api.report import write_report as write_report
from .api.score import score as score
from .api.score_logs import score_logs as score_logs
from .api.search import search as search
from .api.train import train_organism as train_organism
from .api.validate import validate as validate
from .errors import GateError as GateError
from .errors import GygesError as GygesError
from .errors import InputError as InputError
from .errors import RunError as RunError
from .results.findings import Finding as Finding
from .results.result import Entry as Entry
from .results.result import Result as Result

__version__: str
