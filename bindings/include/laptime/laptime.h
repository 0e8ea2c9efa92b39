/* laptime's interface for C99 and later. Link it with `pkg-config --libs laptime` or laptime::c.
 *
 * Every call is safe from any thread. A region is popped on the thread that pushed it. Strings
 * need only live through the call. Given a null or stale handle, a call returns
 * LAPTIME_BAD_HANDLE, or does nothing if it returns no status.
 *
 * Each push needs the pop of its own family: laptime_pop for laptime_push, laptime_executor_pop for
 * laptime_executor_push, and laptime_lane_pop for laptime_lane_push. Pop before you destroy the
 * executor or lane. Recording may raise the floating-point inexact flag, and no other. */

#ifndef LAPTIME_LAPTIME_H
#define LAPTIME_LAPTIME_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __GNUC__
#define LAPTIME_VISIBLE __attribute__((visibility("default")))
#else
#define LAPTIME_VISIBLE
#endif

/* With GCC, calls skip the dynamic linker's stub. */
#if defined(__GNUC__) && __GNUC__ >= 6 && !defined(__clang__) && !defined(__NVCOMPILER) && \
    !defined(__INTEL_COMPILER) && !defined(__CUDACC__) && defined(__x86_64__)
#define LAPTIME_API LAPTIME_VISIBLE __attribute__((noplt))
#else
#define LAPTIME_API LAPTIME_VISIBLE
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using,modernize-use-nullptr,readability-redundant-declaration) */

/* ---- Regions that need no set-up ---------------------------------------------------------------
 * They nest in the thread's innermost region, whichever executor has it. Outside any, they go to
 * the process profiler, which LAPTIME_PROFILE or laptime_enable(laptime_process(), NULL) switches
 * on. A null name is an empty one. An amount that is negative, not a number, or 1e60 or more
 * counts as 0. */

LAPTIME_API void laptime_push(const char* name);
LAPTIME_API void laptime_pop(void);

/* Adds to the innermost region's bytes moved and floating-point operations. This and laptime_count
 * see only the calling thread's regions, so each worker thread needs a push of its own. */
LAPTIME_API void laptime_add_work(double bytes, double flops);

/* Adds to a named sum of the innermost region. */
LAPTIME_API void laptime_count(const char* name, double amount);

/* Notes an instant for NVTX, ROCTX and the timeline. */
LAPTIME_API void laptime_mark(const char* name);

/* ---- Errors --------------------------------------------------------------------------------- */

typedef enum laptime_status {
  LAPTIME_OK = 0,
  LAPTIME_BAD_HANDLE = 1,   /* It is null, of another kind, or has been destroyed. */
  LAPTIME_BAD_INPUT = 2,    /* An argument or a file cannot be used. */
  LAPTIME_DEVICE_ERROR = 3, /* A vendor call failed, or the backend or the device is missing. */
  LAPTIME_DISABLED = 4,     /* The timer was read while profiling is off. */
  LAPTIME_NOT_READY = 5,    /* The timer has no span, or none yet. */
  LAPTIME_NOT_FOUND = 6,    /* The profile has no such region, span or counter. */
  LAPTIME_NO_MEMORY = 7,
  LAPTIME_FAILED = 8 /* Anything else. */
} laptime_status;

/* Why this thread's last failed call failed, or "". It is valid until the next one fails. */
LAPTIME_API const char* laptime_last_error(void);

/* ---- Executors ---------------------------------------------------------------------------------
 * Handles are values that may be copied. One that is all zero is null; a call that fails to make
 * a handle gives that. */

typedef struct laptime_executor {
  uint64_t id;
} laptime_executor;

enum { LAPTIME_HOST = 0, LAPTIME_CUDA = 1, LAPTIME_HIP = 2 };
enum { LAPTIME_CURRENT_DEVICE = -1 };

/* All zeros give the defaults. */
typedef struct laptime_options {
  int timeline;              /* Also keep single calls and marks, for a .trace.json file. */
  int timeline_keeps_newest; /* A full timeline drops its oldest entries, not the later ones. */
  int host_times_only;       /* Regions make no vendor call. The timer still does. */
  size_t timeline_limit;     /* How many entries the timeline keeps; 0 for a million. */
  double overhead_budget;    /* The share of the run that timing may cost; 0 times every call. */
} laptime_options;

/* The process profiler, as a host executor that cannot be destroyed. */
LAPTIME_API laptime_executor laptime_process(void);

/* Makes an executor that times `stream`, a cudaStream_t or hipStream_t of `device`; null is the
 * default stream. LAPTIME_HOST ignores both. `label` names it in reports, and may be null. It
 * starts switched off, unless LAPTIME_PROFILE is set. */
LAPTIME_API laptime_status laptime_executor_create(laptime_executor* executor, int backend,
                                                   void* stream, int device, const char* label);

/* Waits for pending events and reads them. Call it before destroying the stream; later regions get
 * host times only. */
LAPTIME_API laptime_status laptime_executor_close(laptime_executor executor);

/* The stream may be gone by now. LAPTIME_PROFILE and autosaves keep what was recorded. */
LAPTIME_API laptime_status laptime_executor_destroy(laptime_executor executor);

/* Switches on, or changes the options, which may be null. What was recorded stays. */
LAPTIME_API laptime_status laptime_enable(laptime_executor executor,
                                          const laptime_options* options);

/* laptime_push still records inside a region that is open, until that region is popped. */
LAPTIME_API laptime_status laptime_disable(laptime_executor executor);
LAPTIME_API int laptime_is_enabled(laptime_executor executor);

/* Forgets all regions. Those that are open count from now. */
LAPTIME_API laptime_status laptime_reset(laptime_executor executor);

/* Regions of one executor. None of these waits for the device. */
LAPTIME_API void laptime_executor_push(laptime_executor executor, const char* name);
LAPTIME_API void laptime_executor_pop(laptime_executor executor);
LAPTIME_API void laptime_executor_add_work(laptime_executor executor, double bytes, double flops);
LAPTIME_API void laptime_executor_count(laptime_executor executor, const char* name, double amount);

/* ---- The timer ------------------------------------------------------------------------------ */

/* These place the start and the end in the stream, and never wait. */
LAPTIME_API void laptime_start_timer(laptime_executor executor);
LAPTIME_API void laptime_stop_timer(laptime_executor executor);

/* The last start-to-stop span. The first waits for the end; the second gives LAPTIME_NOT_READY. */
LAPTIME_API laptime_status laptime_get_time_ms(laptime_executor executor, double* ms);
LAPTIME_API laptime_status laptime_try_get_time_ms(laptime_executor executor, double* ms);

/* ---- Spans: host time that need not nest, and may end on any thread ------------------------- */

typedef struct laptime_span {
  uint64_t id;
} laptime_span;

/* Gives a null span while the executor is off. */
LAPTIME_API laptime_span laptime_span_begin(laptime_executor executor, const char* name,
                                            double bytes, double flops);
LAPTIME_API void laptime_span_end(laptime_span span);

/* ---- Lanes: further streams in a GPU executor's tree ---------------------------------------- */

typedef struct laptime_lane {
  uint64_t id;
} laptime_lane;

/* `stream` must be on the executor's device. */
LAPTIME_API laptime_status laptime_lane_create(laptime_lane* lane, laptime_executor executor,
                                               const char* name, void* stream);
LAPTIME_API laptime_status laptime_lane_close(laptime_lane lane);
LAPTIME_API laptime_status laptime_lane_destroy(laptime_lane lane);
LAPTIME_API void laptime_lane_push(laptime_lane lane, const char* name);
LAPTIME_API void laptime_lane_pop(laptime_lane lane);

/* Makes the executor's stream wait for what is queued on the lane, also while profiling is off.
 * The host does not wait. Unless this gives LAPTIME_OK, the streams are not ordered. */
LAPTIME_API laptime_status laptime_wait_for(laptime_executor executor, laptime_lane lane);

/* ---- Reports -------------------------------------------------------------------------------- */

/* Writes the format that the ending names: .json, .trace.json, .html, .csv or .txt. The path is
 * taken literally: %r and the like are not replaced. */
LAPTIME_API laptime_status laptime_save(laptime_executor executor, const char* path);

/* Writes the table. A null `file` is standard output. */
LAPTIME_API laptime_status laptime_print(laptime_executor executor, FILE* file);

typedef struct laptime_autosave {
  uint64_t id;
} laptime_autosave;

/* Keeps the executors' profile in `files`, a list like that of LAPTIME_PROFILE. A thread saves
 * every `interval_seconds` and on `signal_number` (0 for neither), on SIGTERM and the like, and at
 * exit. The executors are not switched on. */
LAPTIME_API laptime_status laptime_autosave_create(laptime_autosave* autosave,
                                                   const laptime_executor* executors, size_t count,
                                                   const char* files, double interval_seconds,
                                                   int signal_number);
LAPTIME_API laptime_status laptime_autosave_save(laptime_autosave autosave);

/* Saves for the last time. */
LAPTIME_API laptime_status laptime_autosave_destroy(laptime_autosave autosave);

/* ---- Reading figures ------------------------------------------------------------------------ */

/* A snapshot. It never changes, and outlives its executors. */
typedef struct laptime_profile {
  uint64_t id;
} laptime_profile;

/* A region's time on one clock. The figures for single calls describe the timed ones. */
typedef struct laptime_times {
  double total_ms;
  double self_ms; /* The total less the children's. */
  double first_ms;
  double min_ms;
  double median_ms;
  double p99_ms;
  double max_ms;
  double error_ms; /* How far an estimated total may be off; infinity if that is not known. */
  int estimated;   /* Some calls were not timed on this clock; the total is scaled. */
} laptime_times;

typedef struct laptime_figures {
  uint64_t calls; /* Finished calls, timed or not. */
  uint64_t timed_calls;
  uint64_t open_calls;
  double bytes; /* Over all calls, the children's included, like flops. */
  double flops;
  double wait_ms;
  laptime_times host;
  laptime_times device; /* All zero without has_device. */
  int has_device;
} laptime_figures;

/* Waits for the events of the executors' finished regions alone. */
LAPTIME_API laptime_status laptime_profile_create(laptime_profile* profile,
                                                  const laptime_executor* executors, size_t count);
LAPTIME_API laptime_status laptime_profile_destroy(laptime_profile profile);
LAPTIME_API laptime_status laptime_profile_save(laptime_profile profile, const char* path);

/* Copies the table as snprintf does: `length` gets its full length, without the final zero.
 * `buffer` may be null if `capacity` is 0. */
LAPTIME_API laptime_status laptime_profile_table(laptime_profile profile, char* buffer,
                                                 size_t capacity, size_t* length);

/* `path` is like "solve/iteration". These read the first executor that has the region or span. */
LAPTIME_API laptime_status laptime_profile_region(laptime_profile profile, const char* path,
                                                  laptime_figures* figures);
LAPTIME_API laptime_status laptime_profile_counter(laptime_profile profile, const char* path,
                                                   const char* name, double* sum);
LAPTIME_API laptime_status laptime_profile_span(laptime_profile profile, const char* name,
                                                laptime_figures* figures);

/* ---- For other languages -----------------------------------------------------------------------
 * The same calls for a name that has a length and needs no zero at its end. The `_n` ones also
 * take SIZE_MAX as the length, and then read the name up to its terminating zero. The `_padded`
 * ones ignore blanks and zeros at the name's end, as Fortran needs. */

LAPTIME_API void laptime_push_n(const char* name, size_t length);
LAPTIME_API void laptime_executor_push_n(laptime_executor executor, const char* name,
                                         size_t length);
LAPTIME_API void laptime_push_padded(const char* name, size_t length);
LAPTIME_API void laptime_count_padded(const char* name, size_t length, double amount);
LAPTIME_API void laptime_mark_padded(const char* name, size_t length);
LAPTIME_API void laptime_executor_push_padded(laptime_executor executor, const char* name,
                                              size_t length);
LAPTIME_API void laptime_executor_count_padded(laptime_executor executor, const char* name,
                                               size_t length, double amount);
LAPTIME_API void laptime_lane_push_padded(laptime_lane lane, const char* name, size_t length);
LAPTIME_API laptime_span laptime_span_begin_padded(laptime_executor executor, const char* name,
                                                   size_t length, double bytes, double flops);

/* ---- Internals ------------------------------------------------------------------------------ */

/* 1 while nobody has ever recorded or listened, so that calls may be left out. */
LAPTIME_VISIBLE extern int laptime_internal_gate;
LAPTIME_API const int* laptime_internal_gate_address(void);

/* Sets the last error when Fortran's laptime_print cannot write, and returns LAPTIME_FAILED. */
LAPTIME_API laptime_status laptime_internal_print_failed(const char* why);

/* Second names of the pops, for their inline forms to call. */
LAPTIME_API void laptime_internal_pop(void);
LAPTIME_API void laptime_internal_executor_pop(laptime_executor executor);

/* Inline forms, which leave out calls and pass on the length of a literal. */
#if defined(__GNUC__) && !defined(__CUDACC__) && !defined(__NVCOMPILER) && \
    !defined(LAPTIME_NO_INLINE)
#define LAPTIME_INLINE_FORM extern __inline__ __attribute__((__gnu_inline__))
#define LAPTIME_IS_WANTED() (__atomic_load_n(&laptime_internal_gate, __ATOMIC_RELAXED) != 1)
#define LAPTIME_LENGTH_IF_KNOWN(name) \
  ((name) && __builtin_constant_p(__builtin_strlen(name)) ? __builtin_strlen(name) : SIZE_MAX)

LAPTIME_INLINE_FORM void laptime_push(const char* name) {
  if (LAPTIME_IS_WANTED()) laptime_push_n(name, LAPTIME_LENGTH_IF_KNOWN(name));
}

LAPTIME_INLINE_FORM void laptime_pop(void) {
  if (LAPTIME_IS_WANTED()) laptime_internal_pop();
}

LAPTIME_INLINE_FORM void laptime_executor_push(laptime_executor executor, const char* name) {
  if (LAPTIME_IS_WANTED()) laptime_executor_push_n(executor, name, LAPTIME_LENGTH_IF_KNOWN(name));
}

LAPTIME_INLINE_FORM void laptime_executor_pop(laptime_executor executor) {
  if (LAPTIME_IS_WANTED()) laptime_internal_executor_pop(executor);
}
#endif

/* NOLINTEND(modernize-use-using,modernize-use-nullptr,readability-redundant-declaration) */

#ifdef __cplusplus
}
#endif

#endif
