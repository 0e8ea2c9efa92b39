# A user's Makefile, which ../check-bindings runs outside the checkout.
CFLAGS = -O2 -std=c99 -pedantic-errors -Wall -Wextra -Wconversion -Wstrict-prototypes -Werror

smoother: smoother.c
	$(CC) $(CFLAGS) $(shell pkg-config --cflags laptime) $< $(shell pkg-config --libs laptime) -o $@

laptime.o: $(shell pkg-config --variable=fortran_source laptime)
	gfortran -O2 -std=f2008 -Wall -Wextra -Werror -c $< -o $@
