//! The libc functions that are wrapped. The number after a name counts its leading arguments, up
//! to the last that may point into the heap. The modes are those in which a wrapper acts;
//! `Program` is all but `Runtime`.

use super::{blocking, loader, once, wrappers};
use crate::process::RUNTIME;
use crate::signals::{actions, jumps};
use crate::stub::{Step, StubFrame};

fn swap_context(frame: &StubFrame, real: usize) -> Step {
    RUNTIME.switch_stacks(frame, real)
}

wrappers! {
    blocking {
        // Files and pipes.
        read 2, readv 2, pread 2, pread64 2, preadv 2, preadv64 2, preadv2 2, preadv64v2 2,
        write 2, writev 2, pwrite 2, pwrite64 2, pwritev 2, pwritev64 2, pwritev2 2, pwritev64v2 2,
        __read_chk 2, __pread_chk 2, __pread64_chk 2,
        open 1, open64 1, openat 2, openat64 2, creat 1, creat64 1, close 0,
        __open_2 1, __open64_2 1, __openat_2 2, __openat64_2 2,
        fcntl 3, fcntl64 3, ioctl 3, flock 0, lockf 0, lockf64 0, tcdrain 0,
        fsync 0, fdatasync 0, sync 0, syncfs 0, msync 0, sync_file_range 0,
        sendfile 3, sendfile64 3, splice 4, vmsplice 2, tee 0, copy_file_range 4,
        eventfd_read 2, eventfd_write 0, getrandom 1, getentropy 1, aio_suspend 3,
        // Sockets and messages.
        accept 3, accept4 3, connect 2, recv 2, recvfrom 6, recvmsg 2, recvmmsg 5,
        __recv_chk 2, send 2, sendto 5, sendmsg 2, sendmmsg 2,
        msgrcv 2, msgsnd 2, semop 2, semtimedop 4,
        mq_receive 4, mq_timedreceive 5, mq_send 2, mq_timedsend 5,
        // Waits and sleeps.
        poll 1, ppoll 4, __poll_chk 1, __ppoll_chk 4, select 5, pselect 6,
        epoll_wait 2, epoll_pwait 5, epoll_pwait2 5,
        sleep 0, usleep 0, nanosleep 2, clock_nanosleep 4, thrd_sleep 2, sched_yield 0,
        thrd_yield 0, pause 0, sigsuspend 1, sigwait 2, sigwaitinfo 2, sigtimedwait 3,
        wait 1, waitpid 2, waitid 3, wait3 3, wait4 4, system 1, pclose 0,
        // Threads.
        pthread_join 2, pthread_timedjoin_np 3, pthread_clockjoin_np 4, thrd_join 2,
        pthread_cond_wait 2, pthread_cond_timedwait 3, pthread_cond_clockwait 4,
        pthread_barrier_wait 1, sem_wait 1, sem_timedwait 2, sem_clockwait 3,
        pthread_mutex_timedlock 2, pthread_mutex_clocklock 3,
        pthread_rwlock_timedrdlock 2, pthread_rwlock_clockrdlock 3,
        pthread_rwlock_timedwrlock 2, pthread_rwlock_clockwrlock 3,
        mtx_lock 1, mtx_timedlock 2, cnd_wait 2, cnd_timedwait 3, pthread_cancel 0,
        // Streams. Each of these also waits for the stream's lock.
        fopen 2, fopen64 2, freopen 2, freopen64 2, fclose 0, fflush 0, fflush_unlocked 0,
        fseek 0, fseeko 0, fseeko64 0, rewind 0, ftell 0, ftello 0, ftello64 0,
        feof 0, ferror 0, clearerr 0, ungetc 0, setvbuf 2,
        flockfile 0, fgetc 0, getc 0, _IO_getc 0, getchar 0, fread 1,
        fputc 0, putc 0, _IO_putc 0, putchar 0, fwrite 1,
        fread_unlocked 1, __fread_chk 1, __fread_unlocked_chk 1,
        fgets 1, fgets_unlocked 1, __fgets_chk 1, __fgets_unlocked_chk 1,
        fgetc_unlocked 0, getc_unlocked 0, __uflow 0,
        getchar_unlocked 0, getline 2, getdelim 2, __getdelim 2, getpass 1,
        fgetwc 0, getwc 0, getwchar 0, fgetws 1,
        fwrite_unlocked 1, fputs 1, fputs_unlocked 1, puts 1, perror 1,
        fputc_unlocked 0, putc_unlocked 0, __overflow 0,
        putchar_unlocked 0, fputwc 0, putwc 0, putwchar 0, fputws 1,
        vprintf 1, vfprintf 2, vdprintf 2, __vprintf_chk 2, __vfprintf_chk 3, __vdprintf_chk 3,
        vwprintf 1, vfwprintf 2, vscanf 1, vfscanf 2, __isoc99_vscanf 1, __isoc99_vfscanf 2,
        __isoc23_vscanf 1, __isoc23_vfscanf 2,
    }
    blocking_if_dynamic {
        // A static program that links these gets warnings, and has no loader lock to wait for.
        getaddrinfo 4, gethostbyname 1, gethostbyname_r 6,
        dladdr 0, __cxa_thread_atexit_impl 0,
    }
    lock {
        pthread_mutex_lock 1 => blocking::try_plain_mutex,
        pthread_rwlock_rdlock 1 => libc::pthread_rwlock_tryrdlock,
        pthread_rwlock_wrlock 1 => libc::pthread_rwlock_trywrlock,
        pthread_spin_lock 1 => libc::pthread_spin_trylock,
    }
    variadic {
        printf 1 => vprintf, fprintf 2 => vfprintf, dprintf 2 => vdprintf,
        __printf_chk 2 => __vprintf_chk, __fprintf_chk 3 => __vfprintf_chk,
        __dprintf_chk 3 => __vdprintf_chk, wprintf 1 => vwprintf, fwprintf 2 => vfwprintf,
        scanf 1 => vscanf, fscanf 2 => vfscanf,
        __isoc99_scanf 1 => __isoc99_vscanf, __isoc99_fscanf 2 => __isoc99_vfscanf,
        __isoc23_scanf 1 => __isoc23_vscanf, __isoc23_fscanf 2 => __isoc23_vfscanf,
    }
    once { pthread_once, call_once, }
    intercept {
        // `blocking_stub` passes on six arguments, and these take seven.
        syscall 6 [Unattached, Running, Unsettled] => blocking::syscall,
        __recvfrom_chk 6 [Running, Unsettled] => blocking::call_real,
        longjmp 0 [Blocked, Runtime, Waiting, Running, Unsettled] => jumps::long_jump,
        _longjmp 0 [Blocked, Runtime, Waiting, Running, Unsettled] => jumps::long_jump,
        siglongjmp 0 [Blocked, Runtime, Waiting, Running, Unsettled] => jumps::long_jump,
        __longjmp_chk 0 [Blocked, Runtime, Waiting, Running, Unsettled] => jumps::long_jump,
        setcontext 0 [Blocked, Waiting, Unsettled] => jumps::set_context,
        swapcontext 0 [Blocked, Waiting, Running, Unsettled] => swap_context,
        sigaction 0 [Program] => actions::sigaction,
        signal 0 [Program] => actions::signal,
        __sysv_signal 0 [Program] => actions::signal,
        sysv_signal 0 [Program] => actions::signal,
        __sigaction 0 [Program] => actions::sigaction,
        ssignal 0 [Program] => actions::signal,
        sigset 0 [Program] => actions::signal,
        bsd_signal 0 [Program] => actions::signal,
    }
    intercept_if_dynamic {
        getnameinfo 5 [Running, Unsettled] => blocking::call_real,
        dlopen 1 [Program] => loader::open,
        dlclose 0 [Program] => loader::close,
        dlsym 2 [Program] => loader::look_up,
    }
}
