# Recompute the precision-recall curves and average precision in base R, and compare them with
# curves.csv and the ledger. The last lines of the output say what was covered.
# Usage: Rscript verify.R [the directory that holds this script]

script_path <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
script_directory <- dirname(gsub("~+~", " ", script_path, fixed = TRUE))
bundle_directory <- c(commandArgs(trailingOnly = TRUE), script_directory, ".")[1]
predictions_directory <- file.path(bundle_directory, "outputs", "predictions")
if (!dir.exists(predictions_directory)) {
  stop("there are no rows here to recompute from. Ask the authors for the full bundle.")
}

read_lines <- function(...) readLines(file.path(bundle_directory, ...), encoding = "UTF-8")

# Read a CSV file within outputs/, with every column as text.
read_table <- function(...) {
  read.csv(file.path(bundle_directory, "outputs", ...), colClasses = "character",
           check.names = FALSE, na.strings = character(), encoding = "UTF-8")
}

# The ledger has one field per line, so base R can read it without a JSON package.
ledger_lines <- read_lines("outputs", "numbers.json")
id_line_numbers <- grep('^ {3,}"id": ', ledger_lines)  # a task or model may be called "id" too

# Return, for every entry, the field that is `offset` lines below its id.
read_ledger_field <- function(offset) {
  sub('"?,?$', "", sub('^ *"[a-z]+": "?', "", ledger_lines[id_line_numbers + offset]))
}
ledger_ids <- read_ledger_field(0)
ledger_values <- suppressWarnings(as.numeric(read_ledger_field(1)))
ledger_displays <- read_ledger_field(2)
index_by_id <- list2env(as.list(setNames(seq_along(ledger_ids), ledger_ids)))

# Return the indented lines that directly follow line `line_number`.
get_nested_lines <- function(lines, line_number) {
  lines <- lines[-seq_len(line_number)]
  lines[seq_len(match(FALSE, c(startsWith(lines, " "), FALSE)) - 1)]
}
config_lines <- read_lines("config.yaml")
model_lines <- get_nested_lines(config_lines, match("models:", config_lines))
models <- gsub("[ :']", "", grep("^  [^ ].*:$", model_lines, value = TRUE))
direction_lines <- grep("^    direction: ", model_lines, value = TRUE)
is_lower_positive <- setNames(direction_lines == "    direction: lower", models)

# Return the number at a path of keys in the config, or NA if it is not set.
get_setting <- function(...) {
  lines <- config_lines
  for (key in c(...)) {
    has_key <- startsWith(lines, paste0(key, ":")) | startsWith(lines, sprintf("'%s':", key))
    line_number <- match(TRUE, has_key)
    if (is.na(line_number)) return(NA)
    value <- sub("^[^:]*: *", "", lines[line_number])
    lines <- substring(get_nested_lines(lines, line_number), 3)
  }
  suppressWarnings(as.numeric(value))
}
horizon <- get_setting("horizon")
has_imputations <- any(grepl("^([^=]*[.])?n_imputations$", ledger_ids))

# The ledger of a public release is rounded, and its full bundle has the exact values in stats.csv.
is_public_release <- "  rows: false" %in% config_lines
if (is_public_release) {
  exact_values <- read_table("stats.csv")
  ledger_values <- as.numeric(exact_values$value[match(ledger_ids, exact_values$key)])
}

# The outputs of the primary data set are directly in outputs/.
has_test_set <- "simulation:" %in% config_lines ||
  "  test:" %in% get_nested_lines(config_lines, match("datasets:", config_lines))
primary_dataset <- if (has_test_set) "test" else "training"

failures <- 0
checked_ids <- character()

# Print the result of one check, and count it if it failed.
report_check <- function(has_passed, message) {
  cat(if (isTRUE(has_passed)) "ok  " else "FAIL", message, "\n")
  failures <<- failures + !isTRUE(has_passed)
}

# Check that the entry `id` has the value `expected`, and that its display is rounded correctly.
check_entry <- function(id, expected) {
  index <- index_by_id[[id]]
  if (is.null(index)) return(report_check(FALSE, paste(id, "is not in the ledger")))
  checked_ids[length(checked_ids) + 1] <<- id
  numeral <- sub("%$", "e-2", ledger_displays[index])
  exponent <- if (grepl("e", numeral)) as.numeric(sub(".*e", "", numeral)) else 0
  decimals <- nchar(sub("^[^.]*[.]?", "", sub("e.*", "", numeral))) - exponent
  is_withheld <- is_public_release && !grepl("[0-9]", numeral)
  is_close <- abs(ledger_values[index] - expected) < 1e-9 &&
    (is_withheld || abs(as.numeric(numeral) - expected) <= 0.5 * 10^-decimals + 1e-12)
  report_check(is_close, sprintf("%s: R gives %.12g; the ledger has %.12g, shown as %s",
                                 id, expected, ledger_values[index], ledger_displays[index]))
}

# Check that the entry `id` has no value.
check_undefined <- function(id) {
  is_undefined <- id %in% ledger_ids && is.na(ledger_values[index_by_id[[id]]])
  report_check(is_undefined, paste(id, "is undefined, because a class or the scores are missing"))
}

# Check the value in each repeat that `is_present` marks, their mean and their standard deviation.
check_repeats <- function(prefix, id, values, repeats, is_present) {
  values <- values[is_present]
  if (!length(values) || anyNA(values)) return(check_undefined(paste0(prefix, id)))
  if (has_imputations && length(repeats)) {  # Rubin's rules pool AP on the logit scale, if that is finite
    is_interior <- all(values > 1e-13 & values < 1 - 1e-13)
    pooled <- if (is_interior) plogis(mean(qlogis(values))) else mean(values)
    return(check_entry(paste0(prefix, id), pooled))
  }
  repeats <- repeats[is_present]
  for (index in seq_along(repeats)) {
    check_entry(paste0(prefix, "repeat=", repeats[index], ".", id), values[index])
  }
  check_entry(paste0(prefix, id), mean(values))
  if (length(values) > 1) check_entry(paste0(prefix, id, "_sd"), sd(values))
}

# Return the names of a data set's tasks or repeats, which its metadata lists one per line.
read_level_names <- function(dataset, field) {
  lines <- read_lines("outputs", "predictions", paste0(dataset, ".json"))
  lines <- lines[-seq_len(match(sprintf(' "%s": [', field), lines))]
  lines <- lines[seq_len(match(TRUE, startsWith(lines, " ]")) - 1)]
  sub('",?$', "", sub('^ *"', "", lines))
}

# Split row indices by the integer codes in `column`. Without that column, all have the code 0.
split_rows <- function(table, column, rows = seq_len(nrow(table))) {
  if (!column %in% names(table)) return(list(`0` = rows))
  split(rows, as.integer(table[[column]][rows]))
}

# Return row indices by task code, and then by repeat code.
group_rows <- function(table) {
  lapply(split_rows(table, "task:"), function(rows) split_rows(table, "repeat:", rows))
}

# Multiply the sampling weight by the inverse probability of remaining uncensored, and by the
# factor for a declared prevalence. At a tied time, events of any kind come before censoring.
compute_weights <- function(y, has_event, weight, time, prevalence) {
  total_weight <- sum(weight)
  if (length(time)) {
    is_censored <- !has_event & time < horizon
    time_index <- match(time, sort(unique(time)))
    censored_weight <- c(rowsum(weight * is_censored, time_index))
    later_weight <- c(rev(cumsum(rev(c(rowsum(weight, time_index)))))[-1], 0)
    remaining_weight <- later_weight + c(rowsum(weight * (!has_event & !is_censored), time_index))
    at_risk_weight <- remaining_weight + censored_weight
    survival <- cumprod(c(1, ifelse(censored_weight > 0, remaining_weight / at_risk_weight, 1)))
    weight <- ifelse(is_censored | weight == 0, 0, weight / survival[time_index])
  }
  class_weights <- c(sum(weight[y == 0]), sum(weight[y == 1]))
  if (!is.na(prevalence) && all(class_weights > 0)) {
    weight <- weight * (c(1 - prevalence, prevalence) / class_weights)[y + 1]
  }
  if (any(weight > 0)) weight * (total_weight / sum(weight)) else weight
}

# Return the threshold, recall and precision at each distinct score. Unscored rows tie below all
# others, and a row of weight 0 adds no threshold.
compute_curve <- function(y, score, weight, is_lower_positive) {
  sort_key <- if (is_lower_positive) -score else score
  sort_key[is.na(sort_key)] <- -Inf
  ranked <- order(sort_key, decreasing = TRUE)
  ranked <- ranked[weight[ranked] > 0]
  is_last_of_tie <- c(sort_key[ranked][-1] != sort_key[ranked][-length(ranked)], TRUE)
  tp <- cumsum((weight * y)[ranked])[is_last_of_tie]
  cbind(threshold = score[ranked][is_last_of_tie], recall = tp / sum(weight * y),
        precision = tp / cumsum(weight[ranked])[is_last_of_tie])
}

compute_ap <- function(curve) sum(diff(c(0, curve[, "recall"])) * curve[, "precision"])

# Return the indices of the points that curves.csv has. With tasks or repeats, the curves share a
# fixed number of points, evenly spaced along each.
select_curve_points <- function(point_count, curve_count) {
  max_points <- max(20, 250000 %/% curve_count)
  if (point_count <= max_points) return(seq_len(point_count))
  1 + ((seq_len(max_points) - 1) * (point_count - 1)) %/% (max_points - 1)
}

# Read a data set's frozen predictions and curves, and compute the weight of each row.
load_dataset <- function(name) {
  predictions <- read_table("predictions", paste0(name, ".csv"))
  is_primary <- name == primary_dataset
  curves_path <- if (is_primary) "curves.csv" else file.path("datasets", name, "curves.csv")
  curves <- read_table(curves_path)
  y <- as.integer(predictions$y)
  time <- as.numeric(predictions[["time:"]])
  competing <- as.integer(predictions[["competing:"]])
  has_event <- if (length(competing)) y == 1 | competing == 1 else y == 1
  weight <- as.numeric(predictions[["weight:"]])
  if (!length(weight)) weight <- rep(1, length(y))
  prevalence <- get_setting("datasets", name, "prevalence")
  groups <- group_rows(predictions)
  for (rows in unlist(groups, recursive = FALSE)) {
    weight[rows] <- compute_weights(y[rows], has_event[rows], weight[rows],
                                    if (length(time)) time[rows], prevalence)
  }
  dataset <- list(
    name = name, predictions = predictions, y = y, time = time, weight = weight, groups = groups,
    competing = competing, has_event = has_event, curves = curves, curve_groups = group_rows(curves),
    prefix = if (name == "test") "" else paste0(name, "."),
    tasks = if ("task:" %in% names(predictions)) read_level_names(name, "tasks"),
    repeats = if ("repeat:" %in% names(predictions)) read_level_names(name, "repeats"),
    tolerance = if (all(weight == 1)) 1e-12 else 1e-9
  )
  has_curve <- sapply(unlist(groups, recursive = FALSE), has_both_classes, dataset = dataset)
  model_counts <- sapply(unlist(groups, recursive = FALSE), function(rows) {
    sum(sapply(models, has_scores, rows = rows, dataset = dataset))
  })
  c(dataset, curve_count = sum(model_counts[has_curve]))
}

has_scores <- function(rows, dataset, model) {
  !all(is.na(as.numeric(dataset$predictions[[model]][rows])))
}

has_both_classes <- function(rows, dataset) all(0:1 %in% dataset$y[rows][dataset$weight[rows] > 0])

# Return the start of the ids of the task whose code is `task`.
get_id_prefix <- function(dataset, task) {
  if (!length(dataset$tasks)) return(dataset$prefix)
  paste0(dataset$prefix, "task=", dataset$tasks[as.integer(task) + 1], ".")
}

# Check a task's counts and prevalence, each as its mean over the repeats.
check_sizes <- function(dataset, task) {
  y <- dataset$y
  check_mean <- function(measure, compute_value) {
    expected <- mean(sapply(dataset$groups[[task]], compute_value))
    check_entry(paste0(get_id_prefix(dataset, task), measure), expected)
  }
  check_mean("n_test", length)
  check_mean("n_positive", function(rows) sum(y[rows]))
  check_mean("prevalence", function(rows) weighted.mean(y[rows], dataset$weight[rows]))
  if (length(dataset$time)) {
    is_censored <- !dataset$has_event & dataset$time < horizon
    check_mean("n_censored", function(rows) sum(is_censored[rows]))
  }
  if (length(dataset$competing)) {
    check_mean("n_competing", function(rows) sum(dataset$competing[rows]))
  }
}

# Check `curve` against the rows of curves.csv for one model, task and repeat.
check_curve <- function(dataset, model, task, repeat_code, curve) {
  if (length(c(dataset$tasks, dataset$repeats))) {
    curve <- curve[select_curve_points(nrow(curve), dataset$curve_count), , drop = FALSE]
  }
  expected <- c(curve)
  rows <- dataset$curve_groups[[task]][[repeat_code]]
  rows <- rows[dataset$curves$model[rows] == model]
  actual <- as.numeric(unlist(dataset$curves[rows, colnames(curve)]))
  is_close <- length(actual) == length(expected) &&
    all(abs(actual - expected) <= dataset$tolerance * abs(expected) |
          (is.na(actual) & is.na(expected)))
  group <- c(dataset$name, "set", dataset$tasks[as.integer(task) + 1],
             dataset$repeats[as.integer(repeat_code) + 1])
  report_check(is_close, sprintf("the curve of %s on the %s, %d points",
                                 model, paste(group, collapse = " "), nrow(curve)))
}

# Check a model's curves and AP in every task and repeat, and then its macro and micro AP.
check_model <- function(dataset, model) {
  score <- as.numeric(dataset$predictions[[model]])
  compute_group_curve <- function(rows) {
    compute_curve(dataset$y[rows], score[rows], dataset$weight[rows], is_lower_positive[[model]])
  }
  check_ap <- function(prefix, suffix, values, is_present) {
    check_repeats(prefix, paste0(model, "_ap", suffix), values, dataset$repeats, is_present)
  }
  ap_by_task <- presence_by_task <- NULL
  for (task in names(dataset$groups)) {
    groups <- dataset$groups[[task]]
    is_present <- sapply(groups, has_scores, dataset = dataset, model = model)
    is_two_class <- sapply(groups, has_both_classes, dataset = dataset)
    ap_by_repeat <- sapply(names(groups), function(repeat_code) {
      if (!is_present[[repeat_code]] || !is_two_class[[repeat_code]]) return(NA)
      curve <- compute_group_curve(groups[[repeat_code]])
      check_curve(dataset, model, task, repeat_code, curve)
      compute_ap(curve)
    })
    check_ap(get_id_prefix(dataset, task), "", ap_by_repeat, is_present & all(is_two_class))
    if (all(is_two_class)) ap_by_task <- rbind(ap_by_task, ap_by_repeat)
    presence_by_task <- rbind(presence_by_task, is_present)
  }
  if (!length(dataset$tasks)) return(invisible())
  if (length(ap_by_task)) {
    check_ap(dataset$prefix, "_macro", colMeans(ap_by_task), colSums(!is.na(ap_by_task)) > 0)
  }
  pooled_rows <- split_rows(dataset$predictions, "repeat:")
  micro_ap <- sapply(pooled_rows, function(rows) compute_ap(compute_group_curve(rows)))
  micro_ap[colSums(!presence_by_task) > 0] <- NA
  check_ap(dataset$prefix, "_micro", micro_ap, colSums(presence_by_task) > 0)
}

dataset_names <- sub("[.]csv$", "", list.files(predictions_directory, "[.]csv$"))
if (!primary_dataset %in% dataset_names) {
  stop(sprintf("outputs/predictions/%s.csv is missing", primary_dataset))
}
for (name in dataset_names) {
  dataset <- load_dataset(name)
  for (task in names(dataset$groups)) check_sizes(dataset, task)
  for (model in models) check_model(dataset, model)
}
cat(sprintf("Covered: the precision-recall curves, and the %d of the ledger's %d numbers",
            length(unique(checked_ids)), length(ledger_ids)),
    " that are named above:\n",
    "rows, positives, censored rows, prevalence and AP, ",
    "under any weights, censoring and set prevalence.\n",
    "Not covered: all others, such as intervals, AUROC, calibration, ",
    "results at a threshold, net benefit,\n",
    "subgroups and folds; and the figures and documents. `prledger audit` checks those.\n",
    sep = "")
if (failures) {
  cat(sprintf("%d checks failed\n", failures))
} else {
  cat("R agrees with the ledger on what it covered\n")
}
quit(status = as.integer(failures > 0))
