import subprocess
import sys
from itertools import permutations

from threadpoolctl import threadpool_info, threadpool_limits

from probml_core import InML  # noqa: F401  It loads every BLAS that a fit uses.
from probml_core.parallel import one_blas_thread


def threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def overlapping_fits_leave_the_threads_as_they_were_whichever_ends_first(ending):
    with threadpool_limits(2, "blas"):
        fits = [one_blas_thread() for _ in ending]
        for fit in fits:
            fit.__enter__()
        for number in ending:
            assert threads() == {1}
            fits[number].__exit__(None, None, None)
        assert threads() == {2}


def a_fit_that_starts_inside_another_librarys_limit_does_not_make_it_last():
    with threadpool_limits(2, "blas"):
        theirs = threadpool_limits(1, "blas")
        with one_blas_thread():
            theirs.restore_original_limits()
        assert threads() == {2}


def test_fits_leave_the_threads_as_they_were():
    """The number of threads belongs to the whole process, which other tests share."""
    done = subprocess.run([sys.executable, __file__], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


if __name__ == "__main__":
    for order in permutations(range(3)):
        overlapping_fits_leave_the_threads_as_they_were_whichever_ends_first(order)
    a_fit_that_starts_inside_another_librarys_limit_does_not_make_it_last()
