// Included first in sanitized builds. Abseil and protobuf change their layouts and poison memory
// under a sanitizer, which their prebuilt libraries know nothing of.
#define NDEBUG_SANITIZER
#include "absl/base/config.h"
#undef ABSL_HAVE_ADDRESS_SANITIZER
#undef ABSL_HAVE_THREAD_SANITIZER
