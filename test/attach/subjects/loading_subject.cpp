// Links no BLAS, and reaches one while it runs, in the way that its argument names.

#include <dlfcn.h>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

extern "C" [[gnu::weak]] double cblas_ddot(int, const double*, int, const double*, int);

namespace {

/// Found through this program's RUNPATH.
class Library {
 public:
  explicit Library(const char* name, int flags = RTLD_LOCAL)
      : handle_(dlopen(name, RTLD_LAZY | flags), dlclose) {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
  }

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_.get(), name));
  }

  double call() const { return find<double()>("call_dot")(); }

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

void reach_blas(const std::string& way) {
  if (way == "local") std::printf("%g", Library("libcaller_plain.so").call());
  if (way == "deep") std::printf("%g", Library("libcaller_plain.so", RTLD_DEEPBIND).call());
  if (way == "two") {
    const Library first("libcaller_plain.so");
    const Library second("libcaller_other.so");
    for (const Library* library : {&first, &second, &first}) std::printf("%g ", library->call());
  }
  if (way == "handle") {
    const double x[]{1, 2, 3};
    const Library blas("libtiny_blas_plain.so");
    std::printf("%g", blas.find<decltype(cblas_ddot)>("cblas_ddot")(3, x, 1, x, 1));
  }
  if (way == "probe") {
    const Library local("libcaller_plain.so");
    std::printf("%g %d %d", local.call(), dlsym(RTLD_DEFAULT, "ddot_") != nullptr,
                cblas_ddot != nullptr);
  }
  if (way == "copies") {
    std::vector<Library> copies;
    double sum = 0;
    for (int copy = 0; copy < 300; ++copy) {
      const double x[]{1, 2, 3};
      copies.emplace_back(("./copy" + std::to_string(copy) + ".so").c_str());
      sum += copies.back().find<decltype(cblas_ddot)>("cblas_ddot")(3, x, 1, x, 1);
    }
    std::printf("%g", sum);
  }
  if (way == "reload") {
    double sum = 0;
    for (int round = 0; round < 600; ++round) {
      sum += Library(round % 2 == 0 ? "libcaller_plain.so" : "libcaller_other.so").call();
    }
    std::printf("%g", sum);
  }
}

}  // namespace

int main(int count, char** words) try {
  reach_blas(count > 1 ? words[1] : "");
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
