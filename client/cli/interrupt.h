// Ends the program cleanly on Ctrl-C, SIGTERM, SIGHUP, a closed pipe or the end of its CPU time.
#pragma once

#include <functional>

namespace gridfill {

// From this call on, such a signal waits until no DelayInterrupts exists, runs the OnInterrupt
// action if there is one, and then ends the program as it would have. Call it once.
void HandleInterrupts();

// How many such signals have come.
int InterruptCount();

// Marks work that must not be cut short, such as writing a file. Any number of threads may hold
// one, and they may nest. Once a signal has been taken, making one blocks until the program ends.
class DelayInterrupts {
 public:
  DelayInterrupts();
  ~DelayInterrupts();
  DelayInterrupts(const DelayInterrupts&) = delete;
  DelayInterrupts& operator=(const DelayInterrupts&) = delete;
};

// While this exists, an interrupt runs `action` on a thread of its own. Keep one at a time.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> action);
  ~OnInterrupt();
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;

 private:
  const std::function<void()> action_;
};

}  // namespace gridfill
