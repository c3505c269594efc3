// Coroutines, which run on their connection's thread, and must not block it.
#pragma once

#include <boost/asio/append.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <utility>

namespace gridfill {

template <typename Result>
using Async = boost::asio::awaitable<Result>;

// Hands `start` a callback, which any thread may call once with the result.
template <typename Result, typename Start>
Async<Result> Await(Start start) {
  namespace asio = boost::asio;
  const auto initiate = [](auto resume, Start begin) {
    begin([resume = std::move(resume)](Result result) mutable {
      asio::post(asio::append(std::move(resume), std::move(result)));
    });
  };
  return asio::async_initiate<const asio::use_awaitable_t<>&, void(Result)>(
      initiate, asio::use_awaitable, std::move(start));
}

}  // namespace gridfill
