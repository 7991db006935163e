// For empty_monitor.sv. In a file of its own, so that the call is not optimised away.
extern "C" void ignore_record(int, long long, long long, int, unsigned char, unsigned char, int,
                              long long) {}
