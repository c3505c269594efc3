#include "client/cli/interrupt.h"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <thread>
#include <utility>

#include "absl/synchronization/mutex.h"

namespace gridfill {
namespace {

// Each DelayInterrupts holds it shared. An interrupt takes it whole, and never gives it back.
constinit absl::Mutex gate(absl::kConstInit);
thread_local int delays_on_this_thread = 0;
const std::function<void()>* last_action = nullptr;

std::atomic<int> caught_signal = 0;
std::atomic<int> caught_count = 0;
sem_t caught;

// A handler may do very little, so it only wakes the thread below.
void Catch(int signal) {
  caught_signal = signal;
  ++caught_count;
  sem_post(&caught);
}

void AwaitInterrupt() {
  while (sem_wait(&caught) != 0) continue;
  const int signal = caught_signal;
  gate.lock();
  if (last_action != nullptr) (*last_action)();
  std::cout.flush();
  // Dying of the signal, unlike an exit status, also stops the shell's loop that ran the command.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  std::_Exit(128 + signal);  // a container's first process does not die of a signal
}

}  // namespace

void HandleInterrupts() {
  sem_init(&caught, 0, 0);
  std::thread(AwaitInterrupt).detach();
  std::signal(SIGXFSZ, SIG_IGN);  // a write past `ulimit -f` then fails as any other does
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXCPU}) {
    // An ignored signal stays ignored, as nohup expects.
    if (std::signal(signal, Catch) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

int InterruptCount() { return caught_count; }

DelayInterrupts::DelayInterrupts() {
  if (delays_on_this_thread++ == 0) gate.lock_shared();
}

DelayInterrupts::~DelayInterrupts() {
  if (--delays_on_this_thread == 0) gate.unlock_shared();
}

OnInterrupt::OnInterrupt(std::function<void()> action) : action_(std::move(action)) {
  const DelayInterrupts delay;
  last_action = &action_;
}

OnInterrupt::~OnInterrupt() {
  const DelayInterrupts delay;
  last_action = nullptr;
}

}  // namespace gridfill
