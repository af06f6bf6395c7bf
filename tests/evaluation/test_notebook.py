import pytest

from panelist import UsageError
from panelist.evaluation.notebook import FILE, open_notebook


def test_a_line_torn_by_a_crash_loses_only_itself(tmp_path):
    (tmp_path / FILE).write_text('["kept", 1]\n["torn", "ha')
    with open_notebook(tmp_path) as notebook:
        notebook["later"] = 2
    with open_notebook(tmp_path) as notebook:
        assert (notebook["kept"], notebook["later"], "torn" in notebook) == (1, 2, False)


def test_two_evaluations_cannot_share_a_folder(tmp_path):
    with (
        open_notebook(tmp_path),
        pytest.raises(UsageError, match="Another evaluation"),
        open_notebook(tmp_path),
    ):
        pass
