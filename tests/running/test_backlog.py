from planfit.running.backlog import Backlog


def test_a_process_keeps_to_its_kinds_then_opens_a_new_one_then_helps_with_the_longest():
    backlog = Backlog(dict(enumerate("abcabcbbc")))
    taken = [backlog.take(maker) for maker in "xyxxxxx"]
    assert taken == [[0], [1], [3], [2], [5], [8], [4]]
    assert (len(backlog), backlog.take("z", 5), backlog.take("y")) == (2, [6, 7], [])
