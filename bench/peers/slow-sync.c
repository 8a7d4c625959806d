// Preloaded, this makes every sync take 2 ms more, as on a network disk.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <unistd.h>

static int slowly(const char *name, int descriptor) {
  int (*sync)(int) = dlsym(RTLD_NEXT, name);
  usleep(2000);
  return sync(descriptor);
}

int fsync(int descriptor) { return slowly("fsync", descriptor); }
int fdatasync(int descriptor) { return slowly("fdatasync", descriptor); }
