/* What a profile notes of an ELF, so that its counts can later be laid over that file again. */
#pragma once
#include "image/image.h"

/* The CRC-32 of its executable sections' bytes, which stripping does not change. */
uint32_t rvp_image_checksum(const struct rvp_image *image, uint32_t file);

/* The first @OFFSET other than 0 that it was given with, or 0. */
uint64_t rvp_image_offset(const struct rvp_image *image, uint32_t file);

/* Whether .comment says that clang compiled some of it. */
bool rvp_image_is_by_clang(const struct rvp_image *image, uint32_t file);
