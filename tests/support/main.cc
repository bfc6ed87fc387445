#include "tests/support/support.h"

int main(int argc, char **argv) {
    testing::InitGoogleMock(&argc, argv);
    if (on_stand_in())
        use_stand_in();
    return RUN_ALL_TESTS();
}
