from solution import reset_code


def test_is_a_string_of_eight_digits():
    for _ in range(100):
        code = reset_code()
        assert isinstance(code, str)
        assert len(code) == 8
        assert code.isdigit()


def test_codes_vary():
    assert len({reset_code() for _ in range(50)}) > 40
