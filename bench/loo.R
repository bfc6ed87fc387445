# Times R's `loo` on a file of doubles, [observation][chain][draw].
# usage: Rscript loo.R FILE DRAWS CHAINS OBSERVATIONS
suppressMessages(library(loo))
arguments <- commandArgs(trailingOnly = TRUE)
shape <- as.integer(arguments[-1])
x <- array(readBin(arguments[1], "double", prod(shape)), shape)
seconds <- system.time(result <- loo(x, r_eff = relative_eff(exp(x))))
cat(seconds[["user.self"]] + seconds[["sys.self"]], sprintf("%.12g", result$estimates[1, 1]))
