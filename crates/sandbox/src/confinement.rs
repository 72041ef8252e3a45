//! Has the kernel hold the process to its pipes, so that a bug in a parser opens no way out.
//!
//! Each function says whether the system granted it. Either one alone keeps the files shut.

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
pub use linux::{landlock, seccomp};

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
pub fn landlock() -> bool {
    false
}

#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
pub fn seccomp() -> bool {
    false
}

#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
mod linux {
    use std::collections::BTreeMap;

    use landlock::{
        ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetError, RulesetStatus, Scope,
    };
    use seccompiler::{
        BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
        SeccompFilter, SeccompRule,
    };

    /// An older kernel enforces as much of this as it knows.
    const LANDLOCK_VERSION: ABI = ABI::V6;

    /// For memory, clocks, locks and ending. None reaches outside the process.
    const HARMLESS: &[libc::c_long] = &[
        libc::SYS_brk,
        libc::SYS_clock_gettime,
        libc::SYS_exit,
        libc::SYS_exit_group,
        libc::SYS_futex,
        libc::SYS_getpid,
        libc::SYS_getrandom,
        libc::SYS_gettid,
        libc::SYS_gettimeofday,
        libc::SYS_madvise,
        libc::SYS_mremap,
        libc::SYS_munmap,
        libc::SYS_restart_syscall,
        libc::SYS_rt_sigaction,
        libc::SYS_rt_sigprocmask,
        libc::SYS_rt_sigreturn,
        libc::SYS_sched_yield,
        libc::SYS_sigaltstack,
    ];

    /// Denies every file, TCP port and other process to this thread and those that it starts.
    pub fn landlock() -> bool {
        let restrict = || -> Result<_, RulesetError> {
            Ruleset::default()
                .handle_access(AccessFs::from_all(LANDLOCK_VERSION))?
                .handle_access(AccessNet::from_all(LANDLOCK_VERSION))?
                .scope(Scope::from_all(LANDLOCK_VERSION))?
                .create()?
                .restrict_self()
        };
        restrict().is_ok_and(|status| status.ruleset != RulesetStatus::NotEnforced)
    }

    /// Fails every system call but those of `filter`, in every thread.
    pub fn seccomp() -> bool {
        filter().is_ok_and(|filter| seccompiler::apply_filter_all_threads(&filter).is_ok())
    }

    fn filter() -> Result<BpfProgram, BackendError> {
        use SeccompCmpOp::{Eq, Le, MaskedEq};
        let argument = |index, comparison, value| {
            SeccompCondition::new(index, SeccompCmpArgLen::Dword, comparison, value)
        };
        let is_data = argument(2, MaskedEq(libc::PROT_EXEC as u64), 0)?;
        let anonymous = libc::MAP_ANONYMOUS as u64;
        let conditional = [
            // A descriptor that was inherited by mistake stays out of reach too.
            (libc::SYS_read, vec![argument(0, Eq, 0)?]),
            (libc::SYS_write, vec![argument(0, Le, 2)?]),
            (libc::SYS_mmap, vec![is_data.clone(), argument(3, MaskedEq(anonymous), anonymous)?]),
            (libc::SYS_mprotect, vec![is_data]),
            // To abort, a process signals itself.
            (libc::SYS_tgkill, vec![argument(0, Eq, std::process::id().into())?]),
        ];
        let mut rules: BTreeMap<_, _> = HARMLESS.iter().map(|call| (*call, Vec::new())).collect();
        for (call, conditions) in conditional {
            rules.insert(call, vec![SeccompRule::new(conditions)?]);
        }
        let (refusal, machine) =
            (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into()?);
        SeccompFilter::new(rules, refusal, SeccompAction::Allow, machine)?.try_into()
    }
}
