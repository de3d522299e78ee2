version: 2

macros:
  - name: train
    description: >
      Counts a relation into a model table. Also takes features, exclude, kinds, alpha, prior_alpha, priors,
      var_smoothing, ngrams, token_pattern, bins, weight, by, settings, decay_by and half_life, as docs/python.md describes them.
    arguments:
      - {name: source, type: relation, description: The labelled rows.}
      - {name: label, type: string, description: The column to predict.}
      - {name: batch, type: "optional[string]", description: "A column to count separately by, returned as `batch`. Use it as an incremental model's unique_key."}
      - &where {name: where, type: "optional[string]", description: A SQL condition that picks the source's rows.}

  - name: tune
    description: Searches for an accurate, calibrated model and counts it, on dbt-duckdb. Also takes seed, split_by, split_time, gap, period, and train's options but settings.
    arguments: &counting
      - {name: source, type: relation, description: The labelled rows.}
      - {name: label, type: string, description: The column to predict.}
      - *where

  - name: cross_validate
    description: The metrics of each fold, scored by the model of the others. Also takes folds, seed, split_by, split_time, gap, period, positive and train's options.
    arguments: *counting

  - name: cross_predict
    description: Each input row with prediction, probability and fold. Also takes folds, seed, split_by, split_time, gap, period, keep, prefix and train's options.
    arguments: *counting

  - name: predict
    description: Each input row with prediction and probability. Also takes keep, prefix, priors, costs, threshold, positive, score, min_probability and reasons.
    arguments: &scoring
      - &model {name: model, type: relation, description: A model table.}
      - &source {name: source, type: relation, description: Rows with the model's feature columns.}
      - *where

  - name: predict_proba
    description: A row for each input row and class, with class_label and probability. Also takes top, wide, keep, prefix and priors.
    arguments: *scoring

  - name: explain
    description: A row for each input row and term, with its contribution to the log odds. Also takes top, per, positive, keep, prefix and priors.
    arguments: *scoring

  - name: evaluate
    description: One row of metrics on labelled rows. Also takes priors, costs, threshold, positive, min_probability and segment.
    arguments:
      - *model
      - *source
      - {name: per_class, type: bool, description: Give a row for each class instead.}
      - *where

  - name: confusion_matrix
    description: The number of rows for each actual and predicted class. Also takes priors, costs, threshold and positive.
    arguments: *scoring

  - name: roc_curve
    description: False and true positive rates at each threshold. Also takes positive and priors.
    arguments: *scoring

  - name: thresholds
    description: The rows flagged at each threshold, with precision, recall, lift and cost. Also takes positive, costs, priors and segment.
    arguments: *scoring

  - name: calibration_curve
    description: Mean probability against observed rate. Also takes bins, positive and priors.
    arguments: *scoring

  - name: check
    description: For each feature, the share of missing and of unseen values, and the drift from the training rows. Also takes per and segment.
    arguments: *scoring

  - name: test_check
    description: The generic test nbsql.check, which fails for each column that passes a limit.
    arguments:
      - {name: model, type: relation, description: "The rows under test, which dbt supplies."}
      - {name: against, type: relation, description: A model table.}
      - {name: max_missing, type: float, description: "Largest share of values lost, against the rate in training."}
      - {name: max_unseen, type: float, description: Largest share of unseen values.}
      - {name: max_drift, type: float, description: "Largest drift, from 0 to 1."}

  - name: test_metric
    description: The generic test nbsql.metric, which fails for each row of metrics that passes a limit.
    arguments:
      - {name: model, type: relation, description: "The metrics under test, which dbt supplies."}
      - {name: column_name, type: string, description: "The metric, which dbt supplies."}
      - {name: at_least, type: "optional[float]", description: The floor.}
      - {name: at_most, type: "optional[float]", description: "The ceiling, for a loss."}
      - {name: min_rows, type: int, description: Fewest labelled rows to judge by.}

  - name: update_model
    description: The model with these rows added to its counts.
    arguments: &recounting
      - *model
      - {name: source, type: relation, description: Labelled rows.}
      - *where
      - {name: batch, type: string, description: "The column that holds each row's batch. An update then replaces those batches."}

  - name: forget
    description: The model with these rows taken out of its counts.
    arguments: *recounting

  - name: recalibrate
    description: The model, with its scores scaled and shifted to fit these labelled rows.
    arguments: *scoring

  - name: override
    description: The model, with the points in these rows in place of those lines of its scorecard.
    arguments: *scoring

  - name: merge
    description: The sum of models that have equal settings.
    arguments:
      - {name: models, type: any, description: "Model tables, as a list or one after another."}

  - name: scorecard
    description: The points that each band of each term adds to each class.
    arguments:
      - *model

  - name: importance
    description: Features by their information about the class, then each class's most telling values.
    arguments:
      - *model
      - {name: top, type: int, description: Values for each class.}
      - {name: per, type: "optional[string]", description: "column, for a row for each input column by how much the model leans on it."}

  - name: info
    description: One row with the model's ID, its size and its validated scores.
    arguments:
      - *model

  - name: tables
    description: The priors and smoothed conditional probabilities.
    arguments:
      - *model
