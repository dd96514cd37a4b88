from tests.support.quick_audits import keys, no_fit_and_no_page, page, preflight, whole_analysis  # noqa: F401
