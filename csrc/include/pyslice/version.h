/* The version, what it promises, and how the library is linked.
 *
 * Source: code that uses only what a header calls stable compiles, and means the same, with every
 * later release. Any minor release may change the rest, which is declared for pyslice's own binding
 * and for those who pin a version.
 *
 * ABI: callers allocate the structs, and a minor release may add fields or raise a limit. So a
 * program must be built with the headers of its library's major and minor version, which a shared
 * library has in its soname. A patch release changes no layout, constant or signature. */
#ifndef PYSLICE_VERSION_H
#define PYSLICE_VERSION_H

#define PYSLICE_VERSION_MAJOR 0
#define PYSLICE_VERSION_MINOR 1
#define PYSLICE_VERSION_PATCH 0

/* This is one number for use in `#if`. Version 1.2.3 is 10203. */
#define PYSLICE_VERSION                                                                            \
    ((PYSLICE_VERSION_MAJOR * 10000) + (PYSLICE_VERSION_MINOR * 100) + PYSLICE_VERSION_PATCH)

#if defined(_WIN32)
#define PYSLICE_EXPORT __declspec(dllexport)
#elif defined(__GNUC__)
#define PYSLICE_EXPORT __attribute__((visibility("default")))
#else
#define PYSLICE_EXPORT
#endif

/* Only a shared library exports the API. Any other program that holds the core, such as the Python
 * extension, keeps it private and calls it directly. The CMake target sets these two macros. */
#if !defined(PYSLICE_SHARED)
#define PYSLICE_API
#elif defined(_WIN32) && !defined(PYSLICE_BUILDING)
#define PYSLICE_API __declspec(dllimport)
#else
#define PYSLICE_API PYSLICE_EXPORT
#endif

#ifdef __cplusplus
#define PYSLICE_BEGIN_C extern "C" {
#define PYSLICE_END_C }
#else
#define PYSLICE_BEGIN_C
#define PYSLICE_END_C
#endif

PYSLICE_BEGIN_C

/* Returns the PYSLICE_VERSION that the library was built with. This function and the version's
 * macros are stable. */
PYSLICE_API int pyslice_version(void);

PYSLICE_END_C

#endif
