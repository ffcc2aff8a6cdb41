import pytest

from outwright.errors import InputError
from outwright.files import check_output, replacing, write_file


def test_a_failed_write_leaves_the_old_file(tmp_path):
    target = tmp_path / "out.md"
    write_file(target, "old")
    with pytest.raises(InputError, match="No space"), replacing(target) as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "in.txt").write_text("text")
    (tmp_path / "link.txt").symlink_to(tmp_path / "in.txt")
    with pytest.raises(InputError, match="is an input"):
        check_output(tmp_path / "link.txt", [tmp_path / "in.txt"])
