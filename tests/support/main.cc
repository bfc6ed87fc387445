#include "tests/support/support.h"

int main(int argc, char **argv) {
    testing::InitGoogleMock(&argc, argv);
    if (g_strcmp0(g_getenv("KILOCHAIN_TEST_DEVICE"), "stand-in") == 0)
        use_stand_in();
    return RUN_ALL_TESTS();
}
