from gyges._report.console import as_table, show


def test_markup_and_control_codes_stay_text_in_lines_headings_and_cells(capsys):
    hostile = "[bold]\x1b[31m:smile:[/x]"
    show(hostile, as_table([hostile], [[hostile]]))
    assert capsys.readouterr().out.split() == [r"[bold]\x1b[31m:smile:[/x]"] * 3
