/* SPDX-License-Identifier: GPL-2.0-only */
/* The algorithms, in the order in which they are shown. */
RINGNL_ALG(lcr)
