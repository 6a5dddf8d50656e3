from tests.benchmarks.paper import table_2


def test_both_implementations_reach_table_2(suite_folder):
    assert [row[-1] for row in table_2(suite_folder)] == ["yes"] * 5
