gridfill_library(gridfill_tuning SOURCES tuner.cc PUBLIC gridfill_base)
