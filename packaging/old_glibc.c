/* old_glibc.c: C++ that was compiled against glibc 2.32 or later reads this flag. Zero is always a safe answer. */
char __libc_single_threaded;
