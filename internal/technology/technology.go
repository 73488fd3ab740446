// Package technology detects the languages, frameworks and services that a project uses.
//
// A technology is a lower-case word as it would appear in a skill's name, such as "python" or "stripe".
package technology

import (
	"path"
	"slices"
	"strings"
)

// ListKnown returns the languages and frameworks that this package can detect. A skill named after one is unlikely to
// fit a project where other technologies are detected and that one is not.
func ListKnown() []string {
	return strings.Fields(`android angular ansible astro bash bazel c# c++ clojure cpp csharp dart django docker dotnet
		electron elixir expo fastapi flask flutter godot golang gradle graphql haskell helm ios java
		javascript jupyter kotlin kubernetes laravel latex lua nestjs nextjs nodejs nuxt perl php
		powershell prisma python pytorch rails react ruby rust scala solidity spring sql svelte swift
		swiftui tailwind terraform typescript unity vue wordpress zig`)
}

// FromFiles returns the technologies that the names of files imply, without duplicates.
func FromFiles(paths []string) (technologies []string) {
	for _, file := range paths {
		name := strings.ToLower(path.Base(strings.ReplaceAll(file, `\`, "/")))
		technologies = append(technologies, strings.Fields(lookUpFileName(name)+" "+lookUpExtension(path.Ext(name)))...)
	}
	slices.Sort(technologies)
	return slices.Compact(technologies)
}

func lookUpFileName(name string) string {
	switch strings.Split(name, ".")[0] {
	case "dockerfile", "docker-compose", "compose":
		return "docker"
	case "tsconfig":
		return "typescript"
	case "tailwind":
		return "tailwind"
	case "next":
		return "nextjs react"
	case "nuxt":
		return "nuxt vue"
	case "gemfile":
		return "ruby"
	case "kustomization":
		return "kubernetes"
	}
	switch name {
	case "package.json":
		return "javascript nodejs"
	case "pyproject.toml", "requirements.txt":
		return "python"
	case "manage.py":
		return "django"
	case "go.mod":
		return "golang"
	case "cargo.toml":
		return "rust"
	case "composer.json":
		return "php"
	case "pom.xml":
		return "java"
	case "pubspec.yaml":
		return "dart flutter"
	case "cmakelists.txt":
		return "cpp c++"
	case "chart.yaml":
		return "helm kubernetes"
	case "ansible.cfg":
		return "ansible"
	case "wp-config.php":
		return "wordpress"
	case "androidmanifest.xml":
		return "android"
	case "projectsettings":
		return "unity csharp"
	}
	return ""
}

func lookUpExtension(extension string) string {
	switch extension {
	case ".js", ".mjs", ".cjs":
		return "javascript nodejs"
	case ".jsx":
		return "javascript react"
	case ".ts", ".mts":
		return "typescript nodejs"
	case ".tsx":
		return "typescript react"
	case ".vue", ".svelte", ".astro", ".java", ".php", ".sql", ".lua", ".scala", ".zig", ".graphql", ".prisma",
		".bazel":
		return extension[1:]
	case ".py":
		return "python"
	case ".ipynb":
		return "python jupyter"
	case ".go":
		return "golang"
	case ".rs":
		return "rust"
	case ".rb":
		return "ruby"
	case ".erb":
		return "ruby rails"
	case ".cs", ".csproj", ".sln":
		return "csharp c# dotnet"
	case ".unity", ".prefab":
		return "unity"
	case ".gd", ".godot":
		return "godot"
	case ".cpp", ".cc", ".hpp":
		return "cpp c++"
	case ".kt", ".kts":
		return "kotlin"
	case ".gradle":
		return "gradle java"
	case ".swift", ".xcodeproj":
		return "swift swiftui ios"
	case ".dart":
		return "dart flutter"
	case ".ex", ".exs":
		return "elixir"
	case ".hs":
		return "haskell"
	case ".clj":
		return "clojure"
	case ".pl":
		return "perl"
	case ".sol":
		return "solidity"
	case ".tf":
		return "terraform"
	case ".tex", ".bib":
		return "latex"
	case ".sh":
		return "bash"
	case ".ps1":
		return "powershell"
	}
	return ""
}
