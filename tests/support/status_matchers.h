#pragma once

#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/base/status.h"

#define ASSERT_OK(expression) ASSERT_EQ((expression), absl::OkStatus())
#define EXPECT_OK(expression) EXPECT_EQ((expression), absl::OkStatus())

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSERT_OK_AND_ASSIGN(target, expression)        \
  auto GRIDFILL_JOIN(result_, __LINE__) = (expression); \
  ASSERT_OK(GRIDFILL_JOIN(result_, __LINE__).status()); \
  target = *std::move(GRIDFILL_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
