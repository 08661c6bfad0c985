import pytest

from derive.documents import check_documents


@pytest.fixture
def check(tmp_path):
    """The findings in a text, saved under a file name."""

    def findings(text, name="notes.md", **options):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8")
        report = check_documents([str(path)], **options)
        assert not report.errors
        return report.findings

    return findings
