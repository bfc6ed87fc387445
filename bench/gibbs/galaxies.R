# Rscript galaxies.R nimble|jags DATA.csv SWEEPS SEED OUTPUT
# Samples the galaxies' mixture with a peer's default samplers. Writes the CPU seconds of warm-up
# and sampling, without compilation, and then each draw of K.
arguments <- commandArgs(trailingOnly = TRUE)
y <- read.csv(arguments[2])$velocity
sweeps <- as.integer(arguments[3])
seed <- as.integer(arguments[4])
warmup <- 1000
C <- 20
set.seed(seed)
start <- list(amu = 20, bmu = 0.01, bprec = 1.5, q = rep(0.5, C - 1), tau = rep(1, C),
              mu = sample(y, C), z = sample(5, length(y), replace = TRUE))

model <- quote({
  for (i in 1:n) {
    z[i] ~ dcat(pi[1:C])
    y[i] ~ dnorm(mu[z[i]], tau[z[i]])
  }
  for (j in 1:(C - 1)) {
    q[j] ~ dbeta(1, 1)
  }
  for (j in 1:C) {
    mu[j] ~ dnorm(amu, bmu * tau[j])
    tau[j] ~ dgamma(2, bprec)
  }
  amu ~ dnorm(0, 0.001)
  bmu ~ dgamma(0.5, 50)
  bprec ~ dgamma(2, 1)
})
with_weights <- function(weights) as.call(c(as.list(model), as.list(weights)[-1]))

# Each returns a function that samples, and gives the draws of z as rows.
prepare_nimble <- function() {
  suppressMessages(library(nimble))
  code <- with_weights(quote({ pi[1:C] <- stick_breaking(q[1:(C - 1)]) }))
  built <- nimbleModel(code, list(n = length(y), C = C), list(y = y), start)
  mcmc <- buildMCMC(configureMCMC(built, monitors = "z", print = FALSE))
  compiled <- compileNimble(built, mcmc)
  function() runMCMC(compiled$mcmc, warmup + sweeps, warmup, progressBar = FALSE)
}

prepare_jags <- function() {
  suppressMessages(library(rjags))
  code <- with_weights(quote({
    left[1] <- 1
    for (j in 1:(C - 1)) {
      pi[j] <- q[j] * left[j]
      left[j + 1] <- (1 - q[j]) * left[j]
    }
    pi[C] <- left[C]
  }))
  inits <- c(start, .RNG.name = "base::Mersenne-Twister", .RNG.seed = seed)
  built <- jags.model(textConnection(c("model", deparse(code))), list(n = length(y), C = C, y = y),
                      inits, n.adapt = 0, quiet = TRUE)
  function() {
    adapt(built, warmup, end.adaptation = TRUE, progress.bar = "none")
    t(jags.samples(built, "z", sweeps, progress.bar = "none")$z[, , 1])
  }
}

run <- if (arguments[1] == "nimble") prepare_nimble() else prepare_jags()
seconds <- sum(system.time(z <- run())[c("user.self", "sys.self")])
writeLines(as.character(c(seconds, apply(z, 1, function(row) length(unique(row))))), arguments[5])
