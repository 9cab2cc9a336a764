slope: slope.c
	gcc -O2 -fopenmp -o $@ $<
