// Linked into every binary of the sanitizers stage, because the end-to-end
// tests pass on no variable that could hold options.

#ifndef REPORTS
#define REPORTS "stderr"
#endif

// Fixtures that crash on purpose must die by their signal. Reports go to files,
// so that one is found even in a process that was expected to fail.
extern "C" const char* __asan_default_options() {
  return "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:log_path=" REPORTS;
}
