// The CSS of the pictures, and that of the page around them.
#ifndef KILOCHAIN_REPORT_STYLES_H
#define KILOCHAIN_REPORT_STYLES_H

extern const char PICTURE_STYLE[], PAGE_STYLE[];

#endif
