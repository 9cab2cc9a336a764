echo "the compiler said no" >&2
exit 3
