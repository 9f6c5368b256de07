# SPDX-License-Identifier: GPL-2.0-only
obj-m := ringnl.o

# NF_TABLES_ARP or IP_NF_ARPTABLES selects NETFILTER_FAMILY_ARP, which has no prompt.
ringnl-options := $(addprefix CONFIG_,NET INET NETFILTER NETFILTER_FAMILY_ARP PID_NS HIGH_RES_TIMERS)
ringnl-missing := $(strip $(foreach option,$(ringnl-options),$(if $($(option)),,$(option))))
# make clean reads this file without the kernel's configuration.
ifdef CONFIG_MODULES
$(if $(ringnl-missing),$(error ringnl needs a kernel configured with $(ringnl-missing)))
endif

ringnl-dirs := kmod $(addprefix kmod/,netlink failover ring transport core) \
	$(addprefix kmod/core/,node elect elect/alg lease link)
ringnl-y := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(ringnl-dirs:%=$(src)/%/*.c))))

# Headers of other directories are included by their path from here.
ccflags-y := -I$(src)/kmod
