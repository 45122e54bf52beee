import ast
import gc
import threading

from teamgym import syntax


def test_a_parse_survives_another_threads_parse_from_a_finalizer():
    interruptions = []

    class Garbage:
        def __del__(self):
            other = threading.Thread(target=ast.parse, args=["1"])
            other.start()
            other.join()
            interruptions.append(other)

    gc.collect()
    garbage = Garbage()
    garbage.itself = garbage
    del garbage
    tree = syntax.parse("x = [1, 2]\n" * 5000)
    assert len(tree.body) == 5000 and interruptions
