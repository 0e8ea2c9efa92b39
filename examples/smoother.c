/* Regions, work and a counter in C:
 *
 *   cc smoother.c $(pkg-config --cflags --libs laptime) -o smoother
 */

#include <laptime/laptime.h>
#include <stdio.h>

enum { n = 100000 };
static double u[n], next[n];

static void sweep(void) {
  laptime_push("sweep");
  for (int i = 1; i < n - 1; ++i) next[i] = 0.5 * (u[i - 1] + u[i + 1]);
  for (int i = 1; i < n - 1; ++i) u[i] = next[i];
  laptime_add_work(32.0 * (n - 2), 2.0 * (n - 2));
  laptime_count("cells", n - 2);
  laptime_pop();
}

static int fail(void) {
  fprintf(stderr, "%s\n", laptime_last_error());
  return 1;
}

int main(void) {
  /* LAPTIME_PROFILE=stderr would switch it on and print the table without these calls. */
  const laptime_executor process = laptime_process();
  if (laptime_enable(process, NULL) != LAPTIME_OK) return fail();

  u[0] = 1;
  laptime_push("smooth");
  for (int step = 0; step < 50; ++step) sweep();
  laptime_pop();

  if (laptime_print(process, stdout) != LAPTIME_OK) return fail();

  laptime_profile profile;
  laptime_figures sweeps;
  if (laptime_profile_create(&profile, &process, 1) != LAPTIME_OK) return fail();
  if (laptime_profile_region(profile, "smooth/sweep", &sweeps) != LAPTIME_OK) return fail();
  laptime_profile_destroy(profile);
  printf("%.0f sweeps, %.0f flops, u[1] = %.3f\n", (double)sweeps.calls, sweeps.flops, u[1]);
  return 0;
}
