# cython: language_level=3
def dot(a, b):
    cdef double total = 0
    for left, right in zip(a, b):
        total += left * right
    return total
