//! What the C library's functions do with their arguments, as C and POSIX specify it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::llvm::{TypeKind, Value};

/// They neither block nor call back, whatever they are given.
const PURE: &str = "__ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location bcmp \
    bcopy memccpy memchr memcmp memcpy memmove mempcpy memset stpcpy strcat strchr strcmp strcpy \
    strcspn strlen strncmp strncpy strnlen strrchr strspn strstr wmemcpy wmemmove wmempcpy";

/// Languages reuse these names, so they count only with floating-point parameters.
const MATHEMATICS: &str = "acos asin atan atan2 cbrt ceil cos cosh exp exp2 fabs floor fmax fmin \
    fmod hypot log log10 log2 pow rint round sin sinh sqrt tan tanh trunc";

/// They keep no pointer that they are given, and return none of them.
const BORROWING: &str = "accept accept4 access asprintf atof atoi atol atoll bcmp bcopy bind bzero \
    calloc chdir chmod chown clock_gettime clock_nanosleep confstr connect creat ctime dlopen \
    dlsym dprintf epoll_pwait epoll_wait err errx eventfd_read execl execlp execv execve execvp \
    explicit_bzero faccessat fchmodat fdopen fgetpos fnmatch fopen fprintf fputs fputws fread free \
    freopen frexp fscanf fsetpos fstat fstatat fwprintf fwrite getaddrinfo getdelim getdents \
    getentropy getenv getgrnam gethostbyname gethostname getline getnameinfo getpeername getpwnam \
    getrandom getrlimit getrusage getsockname getsockopt gettimeofday getxattr gmtime iconv inet_addr \
    inet_aton inet_pton link linkat localtime lstat malloc mblen mbrlen mbrtowc mbsrtowcs mbstowcs mbtowc \
    memcmp mkdir mkdirat mkfifo mkstemp mktime modf mq_receive mq_send mq_timedreceive \
    mq_timedsend msgrcv msgsnd nanosleep open openat opendir perror pipe pipe2 poll popen \
    posix_spawn posix_spawnp ppoll pread preadv preadv2 printf pselect pthread_cond_broadcast \
    pthread_cond_signal pthread_cond_timedwait pthread_cond_wait pthread_mutex_destroy \
    pthread_mutex_init pthread_setname_np puts pwrite pwritev pwritev2 qsort qsort_r rand_r read \
    readlink readlinkat readv recv recvfrom recvmmsg recvmsg regcomp regexec remove rename \
    renameat rmdir scanf secure_getenv select sem_post sem_wait send sendmmsg sendmsg sendto \
    setenv setrlimit setsockopt setxattr snprintf socketpair sprintf sscanf stat statfs statvfs \
    statx strcasecmp strcmp strcoll strcspn strdup strfromd strftime strlcat strlcpy strlen \
    strncasecmp strncmp strndup strnlen strspn strverscmp strxfrm swab swprintf swscanf symlink \
    syslog system time timegm truncate uname unlink unlinkat unsetenv utime utimensat utimes \
    vasprintf vdprintf vfprintf vfscanf vprintf vscanf vsnprintf vsprintf vsscanf vsyslog wait \
    waitid waitpid warn warnx wcrtomb wcscmp wcscoll wcsdup wcslen wcsncmp wcsnlen wcstombs \
    wctomb wcswidth wmemcmp wprintf write writev __assert_fail \
    setjmp _setjmp __sigsetjmp longjmp _longjmp siglongjmp";

/// They keep none, but may return a pointer into the argument that has this number.
const RETURNING: [(usize, &str); 3] = [
    (
        0,
        "basename dirname fgets fgetws getcwd index memccpy memchr memcpy memmem memmove mempcpy \
         memrchr memset mkdtemp rawmemchr rindex stpcpy stpncpy strcasestr strcat strchr strchrnul \
         strcpy strncat strncpy strpbrk strptime strrchr strsep strstr strtok wcscat wcschr wcscpy wcsncat \
         wcsncpy wcspbrk wcsrchr wcsstr wmemchr wmemcpy wmemmove wmempcpy wmemset",
    ),
    (
        1,
        "asctime_r bsearch ctime_r gmtime_r lfind localtime_r realpath strerror_r __xpg_strerror_r",
    ),
    (2, "inet_ntop"),
];

/// They store a pointer into their first argument through the argument that has this number.
const PARSING: [(usize, &str); 2] = [
    (
        1,
        "strtod strtof strtoimax strtol strtold strtoll strtoul strtoull strtoumax wcstod wcstol \
         wcstoll wcstoul wcstoull",
    ),
    (2, "strtok_r"),
];

/// What a function does with the pointers that it is given. It keeps none itself.
#[derive(Clone, Copy, Default)]
pub struct Borrowing {
    /// The result may point into this argument.
    pub returned: Option<usize>,
    /// A pointer into the first argument is stored through this one.
    pub end: Option<usize>,
}

static BORROWERS: LazyLock<FxHashMap<&str, Borrowing>> = LazyLock::new(|| {
    let mut table: FxHashMap<_, _> =
        BORROWING.split_whitespace().map(|name| (name, Borrowing::default())).collect();
    for (index, names) in RETURNING {
        let borrowing = Borrowing { returned: Some(index), end: None };
        table.extend(names.split_whitespace().map(|name| (name, borrowing)));
    }
    for (index, names) in PARSING {
        let borrowing = Borrowing { returned: (index == 2).then_some(0), end: Some(index) };
        table.extend(names.split_whitespace().map(|name| (name, borrowing)));
    }
    table
});

/// Each name, and whether it is one of mathematics.
static LEAVES: LazyLock<FxHashMap<&str, bool>> = LazyLock::new(|| {
    let pure = PURE.split_whitespace().map(|name| (name, false));
    pure.chain(MATHEMATICS.split_whitespace().map(|name| (name, true))).collect()
});

/// The name in the standard, where glibc's headers have put another in its place.
pub fn standard_name(name: &str) -> &str {
    let checked = name.strip_suffix("_chk").and_then(|name| name.strip_prefix("__"));
    let versioned = || name.strip_prefix("__isoc99_").or_else(|| name.strip_prefix("__isoc23_"));
    let name = checked.or_else(versioned).unwrap_or(name);
    let name = name.strip_suffix("_unlocked").unwrap_or(name);
    name.strip_suffix("64").unwrap_or(name)
}

/// Whether callers, in any module, take this function for one that cannot collect.
pub fn is_pure(function: Value) -> bool {
    let name = function.name();
    let takes_only_floats = || {
        let is_float = |value: &Value| value.ty().kind() == TypeKind::Float;
        function.value_type().result().kind() == TypeKind::Float
            && function.parameters().iter().all(is_float)
    };
    let name = if name.ends_with("_chk") { standard_name(&name) } else { &name };
    let single = || name.strip_suffix('f').and_then(|name| LEAVES.get(name)).filter(|&&it| it);
    LEAVES.get(name).or_else(single).is_some_and(|&is_maths| !is_maths || takes_only_floats())
}

/// `None` unless `call` is of a library function that is known to keep no pointer.
pub fn borrowing(call: Value) -> Option<Borrowing> {
    let callee = call.called_function().filter(|callee| callee.is_declaration())?;
    BORROWERS.get(standard_name(&callee.name())).copied()
}

/// The argument that the callee's result, or its own state, may point into afterwards.
pub fn argument_pointed_into(call: Value) -> Option<Value> {
    let Borrowing { returned, end } = borrowing(call)?;
    let index = returned.or(end.map(|_| 0))?;
    call.arguments().get(index).copied()
}
