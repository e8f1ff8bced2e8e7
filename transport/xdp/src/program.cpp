#include "program.hpp"

#include <bpf/bpf.h>
#include <linux/if_link.h>

#include "netcode/packets.hpp"

namespace matchwood::xdp {
namespace {

/// Packets to any further addresses of the interface go through the kernel.
constexpr std::uint32_t maxAddresses = 4096;

/// The program is a page of instructions, written out here so that building it takes no second compiler.
class Assembler {
 public:
  enum Register : std::uint8_t { R0, R1, R2, R3, R4, R5, R6, Stack = 10 };
  /// The jumps that wait for a place further down.
  using Label = std::vector<std::size_t>;

  void compute(int operation, Register to, Register from) { add(BPF_ALU64 | operation | BPF_X, to, from); }
  void compute(int operation, Register to, int value) {
    add(BPF_ALU64 | operation | BPF_K, to, R0, 0, value);
  }
  void setSum(Register to, Register from, int offset) {
    compute(BPF_MOV, to, from);
    compute(BPF_ADD, to, offset);
  }
  void setMap(Register to, int map) {
    add(BPF_DW | BPF_LD, to, static_cast<Register>(BPF_PSEUDO_MAP_FD), 0, map);
    add(0, R0, R0);
  }
  void load(int size, Register to, Register base, int offset) {
    add(BPF_LDX | BPF_MEM | size, to, base, offset);
  }
  void push(int offset, Register word) { add(BPF_STX | BPF_MEM | BPF_W, Stack, word, offset); }
  void push(int offset, int word) { add(BPF_ST | BPF_MEM | BPF_W, Stack, R0, offset, word); }
  void call(bpf_func_id helper) { add(BPF_JMP | BPF_CALL, R0, R0, 0, helper); }
  void exit() { add(BPF_JMP | BPF_EXIT, R0, R0); }

  void jumpIf(Register left, int test, Register right, Label& to) {
    to.push_back(code_.size());
    add(BPF_JMP | test | BPF_X, left, right);
  }
  void jumpIf(Register left, int test, int right, Label& to) {
    to.push_back(code_.size());
    add(BPF_JMP | test | BPF_K, left, R0, 0, right);
  }
  void jump(Label& to) { jumpIf(R0, BPF_JA, 0, to); }
  void place(const Label& label) {
    for (const std::size_t jump : label) code_[jump].off = static_cast<std::int16_t>(code_.size() - jump - 1);
  }

  [[nodiscard]] std::span<const bpf_insn> code() const { return code_; }

 private:
  void add(int code, Register to, Register from, int offset = 0, int value = 0) {
    code_.push_back({static_cast<std::uint8_t>(code), to, from, static_cast<std::int16_t>(offset), value});
  }

  std::vector<bpf_insn> code_;
};

/// A bit for each type of packet that only a connection reads.
constexpr int connectionTypes = [] {
  using enum transport::netcode::PacketType;
  int bits = 0;
  for (const auto type : {KeepAlive, Payload, Disconnect, Piece}) bits |= 1 << static_cast<int>(type);
  return bits;
}();

int loadProgram(int addressMap, int socketMap, std::uint16_t port) {
  using enum Assembler::Register;
  constexpr Assembler::Register context = R6, frame = R2, end = R3, value = R4;
  constexpr int destination = -static_cast<int>(sizeof(Address::Octets));  // on the stack
  Assembler out;
  Assembler::Label pass, v6, udp;
  const auto passIf = [&](int size, int offset, int test, int operand) {
    out.load(size, value, frame, offset);
    out.jumpIf(value, test, operand, pass);
  };
  const auto passIfLength = [&](int test, int bytes) {
    out.setSum(value, frame, bytes);
    out.jumpIf(end, test, value, pass);
  };

  out.compute(BPF_MOV, context, R1);
  out.load(BPF_W, frame, context, offsetof(xdp_md, data));
  out.load(BPF_W, end, context, offsetof(xdp_md, data_end));
  passIfLength(BPF_JGT, maxFrameBytes);
  passIfLength(BPF_JLT, udpOffsetV4 + sizeof(udphdr) + 1);
  out.load(BPF_H, value, frame, offsetof(ether_header, ether_type));
  out.jumpIf(value, BPF_JEQ, htons(ETHERTYPE_IPV6), v6);
  out.jumpIf(value, BPF_JNE, htons(ETHERTYPE_IP), pass);

  passIf(BPF_B, ipOffset, BPF_JNE, 0x45);  // the version, and a header without options
  passIf(BPF_H, ipOffset + offsetof(iphdr, frag_off), BPF_JSET, htons(IP_MF | IP_OFFMASK));
  passIf(BPF_B, ipOffset + offsetof(iphdr, protocol), BPF_JNE, IPPROTO_UDP);
  out.push(destination, 0);
  out.push(destination + 4, 0);
  out.push(destination + 8, static_cast<int>(htonl(0xffff)));
  out.load(BPF_W, value, frame, ipOffset + offsetof(iphdr, daddr));
  out.push(destination + 12, value);
  out.compute(BPF_ADD, frame, udpOffsetV4);
  out.jump(udp);

  out.place(v6);
  passIfLength(BPF_JLT, udpOffsetV6 + sizeof(udphdr) + 1);
  passIf(BPF_B, ipOffset + offsetof(ip6_hdr, ip6_nxt), BPF_JNE, IPPROTO_UDP);
  for (int offset = 0; offset < -destination; offset += 4) {
    out.load(BPF_W, value, frame, ipOffset + offsetof(ip6_hdr, ip6_dst) + offset);
    out.push(destination + offset, value);
  }
  out.compute(BPF_ADD, frame, udpOffsetV6);

  out.place(udp);
  passIf(BPF_H, offsetof(udphdr, dest), BPF_JNE, htons(port));
  out.load(BPF_B, R5, frame, sizeof(udphdr));
  out.compute(BPF_AND, R5, 0xf);
  out.compute(BPF_MOV, value, ~connectionTypes);
  out.compute(BPF_RSH, value, R5);
  out.jumpIf(value, BPF_JSET, 1, pass);
  out.setMap(R1, addressMap);
  out.setSum(R2, Stack, destination);
  out.call(BPF_FUNC_map_lookup_elem);
  out.jumpIf(R0, BPF_JEQ, 0, pass);

  out.setMap(R1, socketMap);
  out.load(BPF_W, R2, context, offsetof(xdp_md, rx_queue_index));
  out.compute(BPF_MOV, R3, XDP_PASS);  // for a queue without a socket
  out.call(BPF_FUNC_redirect_map);
  out.exit();

  out.place(pass);
  out.compute(BPF_MOV, R0, XDP_PASS);
  out.exit();
  return bpf_prog_load(BPF_PROG_TYPE_XDP, "matchwood", "Dual MIT/GPL", out.code().data(), out.code().size(),
                       nullptr);
}

int makeMap(bpf_map_type type, std::uint32_t keyBytes, std::uint32_t entries) {
  return checked(bpf_map_create(type, "matchwood", keyBytes, sizeof(int), entries, nullptr),
                 "the kernel refused an eBPF map");
}

}  // namespace

Program::Program(unsigned interface, std::uint32_t queues, std::uint16_t port)
    : addressMap_{makeMap(BPF_MAP_TYPE_HASH, sizeof(Address::Octets), maxAddresses)},
      socketMap_{makeMap(BPF_MAP_TYPE_XSKMAP, sizeof queues, queues)},
      program_{checked(loadProgram(addressMap_.get(), socketMap_.get(), port),
                       "the kernel refused the eBPF program")},
      link_{attach(interface)} {}

int Program::attach(unsigned interface) {
  const auto link = [&](std::uint32_t mode) {
    const bpf_link_create_opts options{.sz = sizeof options, .flags = mode};
    return retryWhileBusy(
        [&] { return bpf_link_create(program_.get(), static_cast<int>(interface), BPF_XDP, &options); });
  };
  const auto isTaken = [](int result) { return result == -EBUSY || result == -EEXIST; };
  int result = link(XDP_FLAGS_DRV_MODE);
  isNative_ = result >= 0;
  if (!isNative_ && result != -EBUSY) result = link(XDP_FLAGS_SKB_MODE);
  if (isTaken(result)) throw std::runtime_error{"it already has an XDP program, such as another server's"};
  return checked(result, "the kernel refused to attach the eBPF program, which takes Linux 5.9");
}

void Program::setSocket(std::uint32_t queue, int socket) {
  checked(bpf_map_update_elem(socketMap_.get(), &queue, &socket, BPF_ANY),
          "the kernel refused a queue's socket");
}

void Program::setAddresses(std::span<const Address> addresses) {
  std::unordered_set<Address> next{addresses.begin(), addresses.end()};
  for (const Address& address : addresses_) {
    if (!next.contains(address)) bpf_map_delete_elem(addressMap_.get(), address.octets().data());
  }
  const int present = 1;
  for (const Address& address : next)
    bpf_map_update_elem(addressMap_.get(), address.octets().data(), &present, BPF_NOEXIST);
  addresses_ = std::move(next);
}

}  // namespace matchwood::xdp
