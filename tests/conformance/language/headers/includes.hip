// Every standard header that a kernel's source may include.
#include <algorithm>
#include <any>
#include <array>
#include <assert.h>
#include <atomic>
#include <bitset>
#include <cassert>
#include <cctype>
#include <cerrno>
#include <cfenv>
#include <cfloat>
#include <chrono>
#include <cinttypes>
#include <climits>
#include <clocale>
#include <cmath>
#include <compare>
#include <complex>
#include <complex.h>
#include <concepts>
#include <condition_variable>
#include <csignal>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <ctype.h>
#include <cwchar>
#include <deque>
#include <errno.h>
#include <exception>
#include <fcntl.h>
#include <fenv.h>
#include <filesystem>
#include <float.h>
#include <fstream>
#include <functional>
#include <future>
#include <getopt.h>
#include <initializer_list>
#include <inttypes.h>
#include <iomanip>
#include <ios>
#include <iosfwd>
#include <iostream>
#include <istream>
#include <iterator>
#include <limits>
#include <limits.h>
#include <list>
#include <locale>
#include <locale.h>
#include <malloc.h>
#include <map>
#include <math.h>
#include <memory>
#include <memory.h>
#include <mutex>
#include <new>
#include <numbers>
#include <numeric>
#include <optional>
#include <ostream>
#include <pthread.h>
#include <queue>
#include <random>
#include <regex>
#include <set>
#include <signal.h>
#include <sstream>
#include <stack>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdexcept>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string>
#include <string.h>
#include <string_view>
#include <strings.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/types.h>
#include <system_error>
#include <thread>
#include <time.h>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <unistd.h>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <valarray>
#include <variant>
#include <vector>
#include <wchar.h>

using namespace std;

// A shared header often declares host functions beside its device functions.
void report(ostream& out, const vector<double>& values, const map<string, int>& names);

static_assert(sizeof PRId64 == 3 && PRIu64[1] == 'u' && PRIx32[0] == 'x');

extern "C" __global__ void answer(double* out) {
    *out = max(sqrt(16.0), 3.0) + min(1, 2) + abs(-2);
}
