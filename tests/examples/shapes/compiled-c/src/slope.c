#include <omp.h>
#include <stdio.h>

/* Reads pairs of x and y from the first file, and writes the slope through the origin to the second. */
int main(int argc, char **argv) {
    static double x[10000], y[10000];
    double xy = 0, xx = 0;
    int rows = 0;
    FILE *in = fopen(argv[1], "r"), *out = fopen(argv[2], "w");
    while (rows < 10000 && fscanf(in, "%lf %lf", x + rows, y + rows) == 2) rows++;
#pragma omp parallel for reduction(+ : xy, xx)
    for (int row = 0; row < rows; row++) {
        xy += x[row] * y[row];
        xx += x[row] * x[row];
    }
    fprintf(out, "%.17g\n", xy / xx);
    printf("OpenMP threads: %d\n", omp_get_max_threads());
    return fclose(out);
}
