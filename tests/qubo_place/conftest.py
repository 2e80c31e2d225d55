import pytest

import qubo_place as qp


@pytest.fixture
def write(tmp_path):
    def write_file(content, name):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write_file


@pytest.fixture
def read(write):
    return lambda content, name="input.csv", **options: qp.read(write(content, name), **options)
