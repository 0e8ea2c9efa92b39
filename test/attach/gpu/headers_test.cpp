// The table of routines against the vendors' headers and real libraries. Types cannot tell m from
// n, so the headers are read as text, with their parameters' names.

#include <dlfcn.h>

#include <regex>

#include "gpu/description.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

namespace gpu = attach::gpu;

bool is_tested(gpu::Vendor vendor) {
  constexpr bool by_vendor[]{LAPTIME_TESTS_CUDA != 0, LAPTIME_HAS_HIP != 0};
  return by_vendor[static_cast<int>(vendor)];
}

/// The preprocessed headers of the vendors that the build has.
const std::string& declarations() {
  static const std::string text = [] {
    std::string all;
    for (const char* file : {"/cuda.declarations", "/hip.declarations"}) {
      const std::string path = LAPTIME_GPU_SUBJECTS + std::string(file);
      if (std::filesystem::exists(path)) all += read_file(path);
    }
    return squeezed(all);
  }();
  return text;
}

/// Each as its type and name. Empty if the function is not declared.
std::vector<std::string> parameters_of(const std::string& function) {
  std::vector<std::string> parameters;
  const std::size_t begin = declarations().find(' ' + function + '(');
  if (begin == std::string::npos) return parameters;
  const std::size_t first = begin + function.size() + 2;
  std::istringstream list(declarations().substr(first, declarations().find(')', first) - first));
  for (std::string one; std::getline(list >> std::ws, one, ',');) parameters.push_back(one);
  return parameters;
}

/// What the declaration of an argument with this role must look like.
std::string pattern_for(char role, const gpu::Routine& routine, gpu::Variant variant) {
  const std::string size = variant.is_wide ? "int64_t " : "(const )?int ";
  const bool is_sparse = routine.arguments.find('e') != std::string_view::npos;
  const std::string type = "cudaDataType(_t)? ";
  if (routine.form == gpu::Form::grouped_gemm) {
    if (role == 'b') return size + "group_count";
    if (role == 'g') return "const " + size + R"(group_size\[\])";
    if (role == 'm' || role == 'n' || role == 'k') return "const " + size + role + R"(_array\[\])";
  }
  const std::map<char, std::string> patterns{
      {'h', R"(\w+Handle_t \w+)"},
      {'s', "cudaStream_t stream"},
      {'m', size + "mb?"},
      {'n',
       size + (is_sparse && routine.name.find("mm") != std::string_view::npos ? "kb?" : "nb?")},
      {'k', size + "k"},
      {'r', size + (is_sparse ? "(n|nrhs)" : "nrhs")},
      {'l', size + "kl"},
      {'u', size + "ku"},
      {'b', size + "batch(Count|Size)"},
      {'e', size + "nnzb?"},
      {'q', size + "block(Dim|Size)"},
      {'x', "long long int strideA"},
      {'y', "long long int stride[Bx]"},
      {'z', "long long int stride[Cy]"},
      {'A', type + "(Atype|xType|dataTypeA)"},
      {'B', type + "Btype"},
      {'C', type + "Ctype"},
      {'F', R"(float\*( const)? y(array\[\])?)"},
      {'T', R"(\w+Operation_t \w+)"},
      {'U', "cublasFillMode_t uplo"},
      {'D', "cublasDiagType_t diag"},
      {'S', "cublasSideMode_t (side|mode)"},
      {'J', R"(cusolverEigMode_t job\w+)"},
      {'j', R"(signed char job\w+)"},
      {'P', "cublasLtMatmulDesc_t computeDesc"},
      {'L', "cublasLtMatrixLayout_t [ABCD]desc"},
      {'M', R"(.*SpMatDescr_t matA)"},
      {'v', R"(.*DnVecDescr_t (vecX|vecY|x|y))"},
      {'w', R"(.*DnMatDescr_t mat[BC])"}};
  return patterns.at(role);
}

bool matches(const std::string& text, const std::string& pattern) {
  static std::map<std::string, std::regex> compiled;
  return std::regex_match(text, compiled.try_emplace(pattern, pattern).first->second);
}

template <class Visit>
void for_each_built_function(Visit visit) {
  for (const gpu::Routine& routine : gpu::routines) {
    if (!is_tested(routine.api() == gpu::Api::hipsparse ? gpu::Vendor::hip : gpu::Vendor::cuda))
      continue;
    for_each_function(routine,
                      [&](std::string_view name, const char* ending, gpu::Variant variant) {
                        visit(std::string(name) + ending, routine, variant);
                      });
  }
}

TEST(RunGpuHeaderTests, EveryArgumentThatIsReadIsWhereItsHeaderPutsIt) {
  for_each_built_function([](const std::string& name, const gpu::Routine& routine, auto variant) {
    SCOPED_TRACE(name);
    const std::vector<std::string> parameters = parameters_of(name);
    // Later versions of hipSPARSE have dropped this one's last argument, which is not read.
    const bool may_be_shorter = name == "hipsparseSpSV_solve" || name == "hipsparseSpSM_solve";
    ASSERT_EQ(
        parameters.size() + (may_be_shorter ? parameters.size() < routine.arguments.size() : 0),
        routine.arguments.size());
    bool follows_a_real = false;
    for (std::size_t at = 0; at < parameters.size(); ++at) {
      const char role = routine.arguments[at];
      follows_a_real |= matches(parameters[at], R"((const )?(float|double) \w+)");
      if (role == '.') continue;
      EXPECT_FALSE(follows_a_real);
      EXPECT_TRUE(matches(parameters[at], pattern_for(role, routine, variant)))
          << role << " is " << parameters[at];
    }
  });
}

TEST(RunGpuHeaderTests, EveryFunctionIsExportedByItsRealLibrary) {
  std::vector<void*> libraries;
  std::istringstream paths(LAPTIME_REAL_GPU_LIBRARIES);
  for (std::string path; std::getline(paths, path, ':');) {
    libraries.push_back(dlopen(path.c_str(), RTLD_LAZY));
    ASSERT_NE(libraries.back(), nullptr) << dlerror();
  }
  const auto is_exported = [&](const std::string& name) {
    return std::any_of(libraries.begin(), libraries.end(),
                       [&](void* library) { return dlsym(library, name.c_str()) != nullptr; });
  };
  for_each_built_function([&](const std::string& name, const gpu::Routine&, gpu::Variant) {
    EXPECT_TRUE(is_exported(name)) << name;
  });
  for (const gpu::Ending& ending : gpu::endings) {
    if (!is_tested(ending.vendor)) continue;
    EXPECT_TRUE(is_exported(std::string(ending.name))) << ending.name;
  }
}

/// The value of an enumerator, or -1.
int value_of(const std::string& enumerator) {
  const std::size_t at = declarations().find(' ' + enumerator + " =");
  return at == std::string::npos ? -1 : std::atoi(&declarations()[at + enumerator.size() + 3]);
}

TEST(RunGpuHeaderTests, TypesAndOptionsHaveTheirHeadersValues) {
  const auto letter = [](char role, const std::string& enumerator) {
    return gpu::Arguments::letter_for(role, value_of(enumerator));
  };
  const auto transpositions = [&](const std::string& prefix) {
    return std::string{letter('T', prefix + "NON_TRANSPOSE"), letter('T', prefix + "TRANSPOSE"),
                       letter('T', prefix + "CONJUGATE_TRANSPOSE")};
  };
  if (is_tested(gpu::Vendor::hip)) {
    EXPECT_EQ(transpositions("HIPSPARSE_OPERATION_"), "NTC");
    for (const char precision : {'S', 'D', 'C', 'Z', 'H'}) {
      const gpu::DataType& type = *gpu::type_with_letter(precision);
      EXPECT_EQ(value_of("HIP_" + std::string(type.enumerator)), type.code);
    }
  }
  if (!is_tested(gpu::Vendor::cuda)) return;
  for (const gpu::DataType& type : gpu::data_types) {
    EXPECT_EQ(value_of("CUDA_" + std::string(type.enumerator)), type.code);
    const int bits = std::atoi(type.enumerator.data() + 2);
    EXPECT_EQ(8 * type.bytes, bits * (type.is_complex() ? 2 : 1)) << type.name;
  }
  EXPECT_EQ(transpositions("CUSPARSE_OPERATION_"), "NTC");
  const std::string options{letter('T', "CUBLAS_OP_N"),
                            letter('T', "CUBLAS_OP_T"),
                            letter('T', "CUBLAS_OP_C"),
                            letter('U', "CUBLAS_FILL_MODE_LOWER"),
                            letter('U', "CUBLAS_FILL_MODE_UPPER"),
                            letter('D', "CUBLAS_DIAG_NON_UNIT"),
                            letter('D', "CUBLAS_DIAG_UNIT"),
                            letter('S', "CUBLAS_SIDE_LEFT"),
                            letter('S', "CUBLAS_SIDE_RIGHT"),
                            letter('J', "CUSOLVER_EIG_MODE_NOVECTOR"),
                            letter('J', "CUSOLVER_EIG_MODE_VECTOR")};
  EXPECT_EQ(options, "NTCLUNULRNV");
}

}  // namespace
}  // namespace laptime::test
