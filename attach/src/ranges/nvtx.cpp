// The listener that NVTX_INJECTION64_PATH names. It follows nvtxTypes.h and nvToolsExt.h without
// including them, so that a build without the CUDA toolkit hears NVTX too.

#include <atomic>
#include <initializer_list>

#include "ranges/kept_text.hpp"
#include "ranges/nested.hpp"
#include "ranges/overlapping.hpp"
#include "runtime/tracing/nvtx_relay.hpp"
#include "session/session.hpp"

namespace laptime::attach::nvtx {
namespace {

using detail::NvtxCall;

/// The handles of domains and of registered strings. Null is the default domain.
using Handle = const std::string*;

struct Attributes {
  enum MessageType : std::int32_t { ascii = 1, wide = 2, registered = 3 };

  std::uint16_t version;
  std::uint16_t size;
  std::uint32_t category_and_colour[3];
  std::uint64_t payload_and_its_type[2];
  MessageType message_type;
  const void* message;
};

using Handler = void (*)();

struct CallbackTables {
  std::size_t size;
  int (*get)(int module, Handler*** table, unsigned* count);
};

constexpr int callback_tables_id = 1;
constexpr int core_module = 1;
constexpr int domain_module = 5;

/// NVTX_NO_PUSH_POP_TRACKING, which is also what a program gets without a listener.
constexpr int no_depth = -2;

const char owner_of_ranges = 0;
std::atomic<std::uint64_t> last_range_id{0};
std::atomic<detail::NvtxReceiver> trace_receiver{nullptr};

std::string to_utf8(const wchar_t* wide) {
  std::string text;
  for (; *wide != 0; ++wide) {
    std::uint32_t code = std::char_traits<wchar_t>::to_int_type(*wide);
    if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) code = 0xFFFD;
    constexpr std::uint32_t first_bytes[]{0, 0xC0, 0xE0, 0xF0};
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(first_bytes[more] | (code >> (6 * more)));
    while (more-- > 0) text += static_cast<char>(0x80 | ((code >> (6 * more)) & 0x3F));
  }
  return text;
}

/// The text of any form of message. It is empty where there is none, or no memory.
class Message {
 public:
  explicit Message(const char* text) noexcept { read(text); }
  explicit Message(const wchar_t* text) noexcept { read(text); }

  explicit Message(const Attributes* given) noexcept {
    if (given == nullptr || given->size < sizeof(Attributes) || given->message == nullptr) return;
    if (given->message_type == Attributes::ascii) read(static_cast<const char*>(given->message));
    if (given->message_type == Attributes::wide) read(static_cast<const wchar_t*>(given->message));
    if (given->message_type == Attributes::registered) text_ = *static_cast<Handle>(given->message);
  }

  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  /// A zero follows it, unless its data() is null.
  std::string_view text() const noexcept { return text_; }

  /// "domain:text", as Nsight Systems writes it.
  std::string_view name_in(Handle domain) noexcept try {
    if (text_.empty()) text_ = "(unnamed)";
    if (domain == nullptr) return text_;
    return made_ = (*domain + ':').append(text_);
  } catch (const std::bad_alloc&) {
    return text_;
  }

 private:
  void read(const char* text) noexcept {
    if (text != nullptr) text_ = text;
  }

  void read(const wchar_t* text) noexcept try {
    if (text != nullptr) text_ = made_ = to_utf8(text);
  } catch (const std::bad_alloc&) {
    // It stays empty.
  }

  detail::KeptErrno kept_;
  std::string made_;
  std::string_view text_;
};

nested::Stack stack_of(Handle domain) noexcept {
  return {domain != nullptr ? static_cast<const void*>(domain) : &owner_of_ranges};
}

/// Hands the call to the program's own activity trace, if one is running and has asked for them.
void relay(NvtxCall::Kind kind, std::uint64_t id, Handle domain, const char* name) noexcept {
  const detail::NvtxReceiver receiver = trace_receiver;
  if (receiver == nullptr) return;
  profiler();  // Its start takes a millisecond, which must not count in the trace's first range.
  const detail::KeptErrno kept;
  const NvtxCall call{kind, id, domain != nullptr ? domain->c_str() : nullptr, name};
  receiver(&call);
}

template <class Text>
void mark_in(Handle domain, const Text* text) noexcept {
  Message message(text);
  relay(NvtxCall::mark, 0, domain, message.text().data());
  nested::mark(message.name_in(domain));
}

template <class Text>
std::uint64_t start_in(Handle domain, const Text* text) noexcept {
  const std::uint64_t id = ++last_range_id;
  Message message(text);
  relay(NvtxCall::start, id, domain, message.text().data());
  overlapping::start(&owner_of_ranges, id, message.name_in(domain));
  return id;
}

void end_in(Handle domain, std::uint64_t id) noexcept {
  overlapping::end(&owner_of_ranges, id);
  relay(NvtxCall::end, id, domain, nullptr);
}

template <class Text>
int push_in(Handle domain, const Text* text) noexcept {
  Message message(text);
  relay(NvtxCall::push, 0, domain, message.text().data());
  nested::push(stack_of(domain), message.name_in(domain));
  return no_depth;
}

int pop_in(Handle domain) noexcept {
  nested::pop_or_warn(stack_of(domain));
  relay(NvtxCall::pop, 0, domain, nullptr);
  return no_depth;
}

template <auto function, class... Arguments>
auto in_default_domain(Arguments... arguments) noexcept {
  return function(nullptr, arguments...);
}

template <class Letter>
Handle register_string(Handle /*domain*/, const Letter* text) noexcept {
  return kept_text(Message(text).text());
}

/// A laptime that the program links records its own regions. Given no domain, it sends nothing.
template <class Letter>
Handle create_domain(const Letter* name) noexcept {
  const Message message(name);
  return message.text() == "laptime" ? nullptr : kept_text(message.text());
}

struct Callback {
  template <class Function>
  Callback(unsigned callback_id, Function* function) noexcept
      : id(callback_id), handler(reinterpret_cast<Handler>(function)) {}

  unsigned id;
  Handler handler;
};

bool install(const CallbackTables& tables, int module, std::initializer_list<Callback> callbacks) {
  Handler** table = nullptr;
  unsigned count = 0;
  if (tables.get(module, &table, &count) == 0) return false;
  for (const Callback& callback : callbacks) {
    if (callback.id < count && table[callback.id] != nullptr)
      *table[callback.id] = callback.handler;
  }
  return true;
}

bool listen(const CallbackTables& tables) {
  // The first versions of NVTX have no domains.
  install(tables, domain_module,
          {{1, &mark_in<Attributes>},
           {2, &start_in<Attributes>},
           {3, &end_in},
           {4, &push_in<Attributes>},
           {5, &pop_in},
           {10, &register_string<char>},
           {11, &register_string<wchar_t>},
           {12, &create_domain<char>},
           {13, &create_domain<wchar_t>}});
  return install(tables, core_module,
                 {{1, &in_default_domain<mark_in<Attributes>, const Attributes*>},
                  {2, &in_default_domain<mark_in<char>, const char*>},
                  {3, &in_default_domain<mark_in<wchar_t>, const wchar_t*>},
                  {4, &in_default_domain<start_in<Attributes>, const Attributes*>},
                  {5, &in_default_domain<start_in<char>, const char*>},
                  {6, &in_default_domain<start_in<wchar_t>, const wchar_t*>},
                  {7, &in_default_domain<end_in, std::uint64_t>},
                  {8, &in_default_domain<push_in<Attributes>, const Attributes*>},
                  {9, &in_default_domain<push_in<char>, const char*>},
                  {10, &in_default_domain<push_in<wchar_t>, const wchar_t*>},
                  {11, &in_default_domain<pop_in>}});
}

}  // namespace

extern "C" [[gnu::visibility("default")]] detail::SetNvtxReceiver laptime_attach_relay_nvtx;
void laptime_attach_relay_nvtx(detail::NvtxReceiver receiver) noexcept {
  trace_receiver = receiver;
}

/// Called once for each library of the program that uses NVTX.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    const void* (*get_export_table)(std::uint32_t)) {
  const auto* tables = static_cast<const CallbackTables*>(get_export_table(callback_tables_id));
  return tables != nullptr && tables->size >= sizeof(CallbackTables) && listen(*tables) ? 1 : 0;
}

}  // namespace laptime::attach::nvtx
