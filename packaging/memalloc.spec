# SPDX-License-Identifier: GPL-2.0-or-later
# build.sh makes the tarball, and writes in the version that dkms.conf gives, so
# that the source RPM builds with no options.

%{!?_unitdir:%global _unitdir /usr/lib/systemd/system}

# A running service is restarted once, when both halves are in place. The usual
# systemd macros would restart it before DKMS has built the module, and would
# enable it wherever the presets enable by default.
%global restart_flag /run/%{name}.restart
%global if_systemd [ ! -d /run/systemd/system ] ||
%global request_restart %{if_systemd} touch %{restart_flag} || :
%global restart_once ! rm %{restart_flag} 2>/dev/null || systemctl try-restart %{name}.service || :

Name:           memalloc
Version:        @VERSION@
Release:        1%{?dist}
Summary:        Find which code holds memory, and whether it leaks
# The browser report embeds uPlot, d3-flame-graph and parts of d3.
License:        GPL-2.0-or-later AND MIT AND Apache-2.0 AND ISC AND BSD-3-Clause
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64
BuildRequires:  gcc make binutils-devel
BuildRequires:  pkgconfig(json-c) pkgconfig(libarchive) pkgconfig(libdw)
BuildRequires:  pkgconfig(libelf) pkgconfig(libkmod) pkgconfig(sqlite3)
BuildRequires:  pkgconfig(libbpf) pkgconfig(zlib)
# Only compressed crash dumps need it, and not every distribution has it.
%if %(pkg-config --exists libkdumpfile && echo 1 || echo 0)
Recommends:     libkdumpfile
%endif
# These are loaded with dlopen(), so rpm cannot see them.
Requires:       libarchive.so.13()(64bit) libdw.so.1()(64bit) libkmod.so.2()(64bit)
Requires:       libbpf.so.%(pkg-config --modversion libbpf | cut -d . -f 1)()(64bit)
%ifarch x86_64
BuildRequires:  pkgconfig(capstone)
Requires:       libcapstone.so.%(pkg-config --modversion capstone | cut -d . -f 1)()(64bit)
%endif
Recommends:     %{name}-dkms

%description
memalloc reports outstanding kernel and heap allocations by call stack, on a
stock kernel and without BPF. This package holds the reader. Live tracking needs
the kernel module too, from memalloc-dkms or prebuilt.

%package dkms
Summary:        Source of memalloc's kernel module, for DKMS
License:        GPL-2.0-only
BuildArch:      noarch
Requires:       dkms gcc make
Requires(post): dkms
Requires(preun): dkms

%description dkms
This package has DKMS build memalloc's kernel module for each kernel whose
headers are installed. It does not load the module.

%prep
%setup -q

%build
%set_build_flags
%make_build reader PREFIX=%{_prefix}

%install
%set_build_flags
make install-reader install-dkms DESTDIR=%{buildroot} PREFIX=%{_prefix} \
	UNIT_DIR=%{_unitdir}

%post
%{if_systemd} systemctl daemon-reload || :
%{request_restart}

%preun
if [ "$1" = 0 ]; then
	%{if_systemd} systemctl stop %{name}.service || :
	systemctl --quiet --no-reload disable %{name}.service 2>/dev/null || :
fi

%postun
%{if_systemd} systemctl daemon-reload || :

%posttrans
%{restart_once}

# Missing headers or an unsupported kernel must not fail the transaction.
%post dkms
dkms add -q -m %{name} -v %{version} --rpm_safe_upgrade || :
for headers in /lib/modules/*/build; do
	[ -e "$headers" ] || continue
	kernel=${headers%%/build}
	dkms install -m %{name} -v %{version} -k "${kernel##*/}" || :
done
%{request_restart}

%preun dkms
dkms remove -m %{name} -v %{version} --all --rpm_safe_upgrade || :

%posttrans dkms
%{restart_once}

%files
%license COPYING
%doc README.md CHANGELOG.md docs/*.md packaging/memalloc.rules.yml
%{_prefix}/sbin/memalloc
%{_prefix}/lib/memalloc
%{_mandir}/man8/memalloc.8*
%{_datadir}/bash-completion/completions/memalloc
%{_datadir}/memalloc
%{_unitdir}/memalloc.service

%files dkms
%license COPYING
/usr/src/%{name}-%{version}
