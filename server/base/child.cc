#include "server/base/child.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <memory>
#include <thread>

#include "absl/strings/str_cat.h"

namespace gridfill {
namespace {

using File = std::unique_ptr<FILE, decltype([](FILE* file) { fclose(file); })>;

absl::Status CannotStart() { return absl::FailedPreconditionError("cannot start a child process"); }

File FileInMemory() { return File(fdopen(memfd_create("gridfill", MFD_CLOEXEC), "r+")); }

// 0 if it fails. Its signals are blocked, so a Ctrl-C leaves it to finish while the server drains.
pid_t Spawn(const char* argument, FILE* input, FILE* output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, fileno(input), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, fileno(output), STDOUT_FILENO);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setsigmask(&settings, &all);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK);
  const char* arguments[] = {"/proc/self/exe", argument, nullptr};
  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0], &files, &settings, const_cast<char**>(arguments), environ);
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&files);
  return error == 0 ? child : 0;
}

}  // namespace

absl::StatusOr<std::string> RunChild(const char* argument, std::span<const std::string_view> input,
                                     absl::FunctionRef<bool()> should_stop) {
  constexpr int kNotLoaded = 127;
  const File in = FileInMemory(), out = FileInMemory();
  if (in == nullptr || out == nullptr) return CannotStart();
  for (const std::string_view piece : input) {
    if (!piece.empty() && fwrite(piece.data(), piece.size(), 1, in.get()) != 1)
      return CannotStart();
  }
  const pid_t child = fflush(in.get()) == 0 ? Spawn(argument, in.get(), out.get()) : 0;
  if (child == 0) return CannotStart();

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (should_stop()) kill(child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  if (should_stop()) return absl::CancelledError("the call was cancelled");
  if (WIFEXITED(status) && WEXITSTATUS(status) == kNotLoaded) return CannotStart();
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
    return absl::ResourceExhaustedError("the server is out of host memory");
  std::string output(lseek(fileno(out.get()), 0, SEEK_END), '\0');
  if (status == 0 &&
      pread(fileno(out.get()), output.data(), output.size(), 0) == std::ssize(output))
    return output;
  return absl::InternalError(absl::StrCat("the process for ", argument, " failed: ", status));
}

std::string_view ChildInput() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const off_t size_bytes = lseek(STDIN_FILENO, 0, SEEK_END);
  const void* bytes = mmap(nullptr, size_bytes, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
  if (bytes == MAP_FAILED) _exit(1);
  return {static_cast<const char*>(bytes), static_cast<size_t>(size_bytes)};
}

}  // namespace gridfill
