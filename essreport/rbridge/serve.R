# The package's own code, loaded without installing it. Python calls this through Rscript or rpy2.
function(package, version, folder, live = list()) {
  # Other packages register their methods with the installed package, so use that if R has it loaded.
  if (isNamespaceLoaded("essreport") && getNamespaceVersion("essreport") == version) {
    return(asNamespace("essreport")$serve_python(folder, live))
  }
  # S3 methods are found only in the environment from which the generic is called.
  code <- new.env(parent = .BaseNamespaceEnv)
  for (file in list.files(file.path(package, "R"), "\\.R$", full.names = TRUE)) sys.source(file, code)
  code$serve_python(folder, live)
}
