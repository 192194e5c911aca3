export interface ItemOptions {
  idColumn?: string;
  inputColumn?: string;
  inputTemplate?: string;
  delimiter?: string;
  headerLine?: number;
}

export interface BudgetOptions {
  maxCost?: number;
  maxTokens?: number;
}

export interface FollowOptions {
  out?: string;
  wait?: boolean;
  delimiter?: string;
  json?: boolean;
}

export interface RunOptions extends ItemOptions, BudgetOptions, FollowOptions {
  sample?: number;
  priority?: number;
  concurrency?: number;
  agents?: string;
}

export interface RedriveOptions extends ItemOptions, FollowOptions {
  error?: string;
  items?: string;
  workflow?: string;
  agents?: string;
}

export interface ResultsOptions extends Omit<FollowOptions, "wait"> {
  format?: "csv" | "jsonl";
  status?: string;
}
