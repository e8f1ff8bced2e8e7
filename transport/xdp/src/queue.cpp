#include "queue.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "matchwood/support/prefetch.hpp"
#include "system.hpp"

namespace matchwood::xdp {
namespace {

constexpr std::uint32_t frameBytes = 2048;  // the least that the kernel takes
constexpr std::uint32_t sendFrames = 1024;
static_assert(XDP_PACKET_HEADROOM + maxFrameBytes <= frameBytes);

}  // namespace

void Queue::Unmap::operator()(std::uint8_t* frames) const { munmap(frames, bytes); }

Queue::Queue(const std::string& interface, std::uint32_t number, std::uint32_t receiveFrames) {
  const std::size_t bytes = std::size_t{frameBytes} * (receiveFrames + sendFrames);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  checked(memory == MAP_FAILED ? -errno : 0, "there is no memory for its frames");
  frames_ = {static_cast<std::uint8_t*>(memory), Unmap{bytes}};
  madvise(memory, bytes, MADV_HUGEPAGE);

  const xsk_umem_config sizes{.fill_size = receiveFrames, .comp_size = sendFrames, .frame_size = frameBytes};
  xsk_socket_config options{.rx_size = receiveFrames, .tx_size = sendFrames, .bind_flags = XDP_COPY};
  options.libxdp_flags = XSK_LIBXDP_FLAGS__INHIBIT_PROG_LOAD;
  const int bound = retryWhileBusy([&] {
    registered_.reset();
    xsk_umem* registered = nullptr;
    checked(xsk_umem__create(&registered, memory, bytes, &fill_, &completed_, &sizes),
            "the kernel refused an AF_XDP socket or its memory");
    registered_.reset(registered);
    fcntl(xsk_umem__fd(registered), F_SETFD, FD_CLOEXEC);
    xsk_socket* made = nullptr;
    const int result =
        xsk_socket__create(&made, interface.c_str(), number, registered, &incoming_, &outgoing_, &options);
    socket_.reset(made);
    return result;
  });
  checked(bound, ("its queue " + std::to_string(number) + " cannot be bound").c_str());
  const int sendBuffer = 4 * sendFrames * frameBytes;
  setsockopt(socket(), SOL_SOCKET, SO_SNDBUFFORCE, &sendBuffer, sizeof sendBuffer);

  for (std::uint64_t frame = 0; frame < bytes; frame += frameBytes) {
    free_.size() < sendFrames ? free_.push_back(frame) : refill({&frame, 1});
  }
}

// The ring holds every frame that is for receiving, so it always has room.
void Queue::refill(std::span<const std::uint64_t> frames) {
  std::uint32_t place = 0;
  const std::uint32_t count = xsk_ring_prod__reserve(&fill_, frames.size(), &place);
  for (const std::uint64_t frame : frames.first(count)) *xsk_ring_prod__fill_addr(&fill_, place++) = frame;
  xsk_ring_prod__submit(&fill_, count);
}

std::span<const Datagram> Queue::read() {
  if (hasBacklog_.load(std::memory_order_relaxed)) send({}, {});
  if (lentCount_ > 0) refill(std::span{lent_}.first(lentCount_));

  std::uint32_t first = 0;
  lentCount_ = xsk_ring_cons__peek(&incoming_, batchSize, &first);
  for (std::size_t index = 0; index < lentCount_; ++index) {
    lent_[index] = xsk_ring_cons__rx_desc(&incoming_, first + index)->addr;
    prefetch(&frames_[lent_[index]]);
    prefetch(&frames_[lent_[index] + 64]);
  }
  for (std::size_t index = 0; index < lentCount_; ++index)
    datagrams_[index] =
        readFrame({&frames_[lent_[index]], xsk_ring_cons__rx_desc(&incoming_, first + index)->len});
  xsk_ring_cons__release(&incoming_, lentCount_);
  const std::span batch = std::span{datagrams_}.first(lentCount_);
  received.add(batch);
  return batch;
}

std::size_t Queue::send(std::span<const Datagram> datagrams, std::span<const Hop> hops) {
  const std::scoped_lock lock{sending_};
  std::uint32_t place = 0;
  const std::uint32_t freed = xsk_ring_cons__peek(&completed_, sendFrames, &place);
  for (std::uint32_t index = 0; index < freed; ++index)
    free_.push_back(*xsk_ring_cons__comp_addr(&completed_, place + index));
  xsk_ring_cons__release(&completed_, freed);

  const std::uint32_t count =
      xsk_ring_prod__reserve(&outgoing_, std::min(datagrams.size(), free_.size()), &place);
  for (std::uint32_t index = 0; index < count; ++index) {
    const std::uint64_t frame = free_.back();
    free_.pop_back();
    const std::size_t size = writeFrame(datagrams[index], hops[index], {&frames_[frame], frameBytes});
    *xsk_ring_prod__tx_desc(&outgoing_, place + index) = {frame, static_cast<std::uint32_t>(size)};
  }
  xsk_ring_prod__submit(&outgoing_, count);
  sent.add(datagrams.first(count));
  transmit();
  return count;
}

// One call sends a few dozen. What the card has no room for stays in the ring, until the next read or send.
void Queue::transmit() {
  const auto waiting = [this] { return sendFrames - xsk_prod_nb_free(&outgoing_, sendFrames); };
  std::uint32_t left = waiting();
  while (left > 0) {
    if (sendto(socket(), nullptr, 0, MSG_DONTWAIT, nullptr, 0) < 0 && errno == EBUSY)
      sendFailures.fetch_add(1, std::memory_order_relaxed);
    const std::uint32_t before = std::exchange(left, waiting());
    if (left == before) break;
  }
  hasBacklog_.store(left > 0, std::memory_order_relaxed);
}

std::uint64_t Queue::kernelDrops() const {
  xdp_statistics counts{};
  socklen_t size = sizeof counts;
  getsockopt(socket(), SOL_XDP, XDP_STATISTICS, &counts, &size);
  return counts.rx_dropped + counts.rx_ring_full;
}

}  // namespace matchwood::xdp
